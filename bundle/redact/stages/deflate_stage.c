/* Redacts its input through another stage, and writes the result as gzip. */
#include <isa-l/igzip_lib.h>

#include "redact/stages/stage.h"

enum { CHUNK_SIZE = 32 << 10 };

struct deflate_stage {
    struct stage stage;
    struct stage *content;
    struct isal_zstream deflater;
    uint8_t workspace[ISAL_DEF_LVL1_SMALL];
};

/* The content stage's sink. */
static struct error *deflate_chunk(void *context, struct bytes plain) {
    struct deflate_stage *deflate = context;
    struct isal_zstream *deflater = &deflate->deflater;
    for (;;) {
        uint8_t compressed[CHUNK_SIZE];
        size_t input_size = MIN(plain.length, CHUNK_SIZE);
        deflater->next_in = (uint8_t *)plain.data;
        deflater->avail_in = (uint32_t)input_size;
        deflater->next_out = compressed;
        deflater->avail_out = sizeof compressed;
        isal_deflate(deflater);
        plain = bytes_skip(plain, input_size - deflater->avail_in);
        size_t output_size = sizeof compressed - deflater->avail_out;
        struct error *err = stage_emit(&deflate->stage, (struct bytes){(char *)compressed, output_size});
        bool has_more = plain.length > 0 || deflater->avail_out == 0;
        if (err || !has_more || deflater->internal_state.state == ZSTATE_END)
            return err;
    }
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
    deflate->deflater.end_of_stream = true;
    return deflate_chunk(deflate, bytes_of(""));
}

struct error *deflate_stage_finish_truncated(struct stage *stage) {
    struct deflate_stage *deflate = (struct deflate_stage *)stage;
    struct error *err = stage_finish(deflate->content);
    if (err)
        return err;
    deflate->deflater.flush = SYNC_FLUSH;
    err = deflate_chunk(deflate, bytes_of(""));
    return err ? err : error_new("the compressed data is cut off");
}

static void deflate_free(struct stage *stage) {
    struct deflate_stage *deflate = (struct deflate_stage *)stage;
    stage_free(deflate->content);
    free(deflate);
}

struct stage *deflate_stage_new(struct stage_output output, stage_constructor *new_content_stage) {
    struct deflate_stage *deflate = xcalloc(1, sizeof *deflate);
    deflate->stage = (struct stage){deflate_write, deflate_finish, deflate_free, output};
    deflate->content =
        new_content_stage((struct stage_output){output.redactor, deflate_chunk, deflate, output.depth + 1});
    isal_deflate_init(&deflate->deflater);
    deflate->deflater.gzip_flag = IGZIP_GZIP;
    deflate->deflater.level = 1;
    deflate->deflater.level_buf = deflate->workspace;
    deflate->deflater.level_buf_size = sizeof deflate->workspace;
    return &deflate->stage;
}
