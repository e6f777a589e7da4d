/* Inflates gzip into a deflate stage, which redacts and compresses it again. Concatenated members become one. */
#include <isa-l/igzip_lib.h>

#include "base/limit.h"
#include "io/gzip.h"
#include "os/avx.h"
#include "redact/stages/stage.h"

/* ISA-L needs a member's whole header, with its file name, in one call. So this much input is collected first. */
enum { MAX_HEADER_SIZE = 4096 };

enum { CHUNK_SIZE = 32 << 10 };

struct gzip_stage {
    struct stage stage;
    struct stage *content; /* a deflate stage */
    struct buffer pending; /* compressed input */
    uint64_t inflated_size;
    bool ended; /* the last member is complete. Trailing bytes are dropped, since gzip ignores them too */
    struct inflate_state inflater;
};

static void start_member(struct inflate_state *inflater) {
    isal_inflate_init(inflater);
    inflater->crc_flag = ISAL_GZIP;
}

/* Inflates one chunk from `*compressed` into the content stage, and sets `*length` to the chunk's size. */
static struct error *inflate_step(struct gzip_stage *gzip, struct bytes *compressed, size_t *length) {
    struct inflate_state *inflater = &gzip->inflater;
    uint8_t plain[CHUNK_SIZE];
    inflater->next_in = (uint8_t *)compressed->data;
    inflater->avail_in = (uint32_t)compressed->length;
    inflater->next_out = plain;
    inflater->avail_out = sizeof plain;
    int status = isal_inflate(inflater);
    avx_clear_state();
    *compressed = bytes_skip(*compressed, compressed->length - inflater->avail_in);
    *length = sizeof plain - inflater->avail_out;
    gzip->inflated_size += *length;
    if (gzip->stage.output.depth > 0 && gzip->inflated_size > limit_value(LIMIT_PROFILE_SIZE))
        return limit_error(LIMIT_PROFILE_SIZE, "compressed data within compressed data holds too much");
    if (status != ISAL_DECOMP_OK)
        return error_new("the compressed data is damaged");
    return stage_write(gzip->content, (struct bytes){(char *)plain, *length});
}

static struct error *inflate_pending(struct gzip_stage *gzip, bool at_end_of_input) {
    struct bytes compressed = buffer_bytes(&gzip->pending);
    struct error *err = NULL;
    while (!err && !gzip->ended && (at_end_of_input || compressed.length >= MAX_HEADER_SIZE)) {
        if (gzip->inflater.block_state == ISAL_BLOCK_FINISH) {
            gzip->ended = !gzip_has_magic(compressed);
            start_member(&gzip->inflater);
            continue;
        }
        size_t input_size = compressed.length;
        size_t output_size = 0;
        err = inflate_step(gzip, &compressed, &output_size);
        bool made_progress = output_size > 0 || compressed.length < input_size;
        if (!made_progress && gzip->inflater.block_state != ISAL_BLOCK_FINISH)
            break;
    }
    size_t unread = gzip->ended ? 0 : compressed.length;
    stage_discard(&gzip->pending, gzip->pending.length - unread);
    return err;
}

static struct error *gzip_write(struct stage *stage, struct bytes chunk) {
    struct gzip_stage *gzip = (struct gzip_stage *)stage;
    struct error *err = NULL;
    for (; chunk.length && !err; chunk = bytes_skip(chunk, CHUNK_SIZE)) {
        buffer_add(&gzip->pending, bytes_prefix(chunk, CHUNK_SIZE));
        err = inflate_pending(gzip, false);
    }
    return err;
}

static struct error *gzip_finish(struct stage *stage) {
    struct gzip_stage *gzip = (struct gzip_stage *)stage;
    struct error *err = inflate_pending(gzip, true);
    if (err)
        return err;
    if (!gzip->ended)
        return deflate_stage_finish_truncated(gzip->content);
    return stage_finish(gzip->content);
}

static void gzip_free(struct stage *stage) {
    struct gzip_stage *gzip = (struct gzip_stage *)stage;
    stage_free(gzip->content);
    buffer_free(&gzip->pending);
    free(gzip);
}

struct stage *gzip_stage_new(struct stage_output output, stage_constructor *new_content_stage) {
    struct gzip_stage *gzip = xcalloc(1, sizeof *gzip);
    gzip->stage = (struct stage){gzip_write, gzip_finish, gzip_free, output};
    gzip->content = deflate_stage_new(output, new_content_stage);
    start_member(&gzip->inflater);
    return &gzip->stage;
}
