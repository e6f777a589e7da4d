/* Redacts its input through another stage, and writes the result as gzip. */
#include "io/gzip.h"
#include "redact/stages/stage.h"

enum { CHUNK_SIZE = 32 << 10 };

struct deflate_stage {
    struct stage stage;
    struct stage *content;
    struct gzip_writer *gzip;
    struct buffer compressed; /* not emitted yet */
};

static struct error *emit_compressed(struct deflate_stage *deflate) {
    struct error *err = stage_emit(&deflate->stage, buffer_bytes(&deflate->compressed));
    buffer_set_length(&deflate->compressed, 0);
    return err;
}

/* The content stage's sink. It may get a whole profile at once, whose compressed form is not kept whole. */
static struct error *deflate_chunk(void *context, struct bytes plain) {
    struct deflate_stage *deflate = context;
    struct error *err = NULL;
    for (; !err && plain.length > 0; plain = bytes_skip(plain, CHUNK_SIZE)) {
        gzip_writer_add(deflate->gzip, bytes_prefix(plain, CHUNK_SIZE), &deflate->compressed);
        err = emit_compressed(deflate);
    }
    return err;
}

static struct error *deflate_write(struct stage *stage, struct bytes chunk) {
    struct deflate_stage *deflate = (struct deflate_stage *)stage;
    return stage_write(deflate->content, chunk);
}

static struct error *deflate_finish(struct stage *stage) {
    struct deflate_stage *deflate = (struct deflate_stage *)stage;
    struct error *err = stage_finish(deflate->content);
    if (err)
        return err;
    gzip_writer_finish(deflate->gzip, &deflate->compressed);
    return emit_compressed(deflate);
}

struct error *deflate_stage_finish_truncated(struct stage *stage) {
    struct deflate_stage *deflate = (struct deflate_stage *)stage;
    struct error *err = stage_finish(deflate->content);
    if (err)
        return err;
    gzip_writer_finish_truncated(deflate->gzip, &deflate->compressed);
    err = emit_compressed(deflate);
    return err ? err : error_new("the compressed data is cut off");
}

static void deflate_free(struct stage *stage) {
    struct deflate_stage *deflate = (struct deflate_stage *)stage;
    stage_free(deflate->content);
    gzip_writer_free(deflate->gzip);
    buffer_free(&deflate->compressed);
    free(deflate);
}

struct stage *deflate_stage_new(struct stage_output output, stage_constructor *new_content_stage) {
    struct deflate_stage *deflate = xcalloc(1, sizeof *deflate);
    deflate->stage = (struct stage){deflate_write, deflate_finish, deflate_free, output};
    deflate->content =
        new_content_stage((struct stage_output){output.redactor, deflate_chunk, deflate, output.depth + 1});
    deflate->gzip = gzip_writer_new(GZIP_LOW_MEMORY);
    return &deflate->stage;
}
