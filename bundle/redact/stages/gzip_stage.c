/* gzip is inflated, redacted as whatever it holds, and deflated again. Members that follow one another become one. */
#include <isa-l/igzip_lib.h>

#include "base/limit.h"
#include "io/gzip.h"
#include "redact/stages/stage.h"

/* ISA-L wants a member's header, with its file name, in one call. */
enum { HEADER_ROOM = 4096, STEP = 32 << 10 };

struct gzip_stage {
    struct stage stage;
    struct stage *content;
    struct buffer pending;
    uint64_t inflated;
    bool ended; /* what follows the last member is dropped, as gzip ignores it */
    struct inflate_state inflater;
    struct isal_zstream deflater;
    uint8_t workspace[ISAL_DEF_LVL1_SMALL];
};

static struct error *deflate(void *context, struct bytes plain) {
    struct gzip_stage *gzip = context;
    struct isal_zstream *deflater = &gzip->deflater;
    struct error *err = NULL;
    do {
        uint8_t packed[STEP];
        size_t offered = MIN(plain.length, STEP);
        deflater->next_in = (uint8_t *)plain.data;
        deflater->avail_in = (uint32_t)offered;
        deflater->next_out = packed;
        deflater->avail_out = sizeof packed;
        isal_deflate(deflater);
        plain = bytes_skip(plain, offered - deflater->avail_in);
        err = stage_emit(&gzip->stage, (struct bytes){(char *)packed, sizeof packed - deflater->avail_out});
    } while (!err && (plain.length || deflater->avail_out == 0) && deflater->internal_state.state != ZSTATE_END);
    return err;
}

static void start_member(struct inflate_state *inflater) {
    isal_inflate_init(inflater);
    inflater->crc_flag = ISAL_GZIP;
}

static struct error *inflate_step(struct gzip_stage *gzip, struct bytes *packed, size_t *length) {
    struct inflate_state *inflater = &gzip->inflater;
    uint8_t plain[STEP];
    inflater->next_in = (uint8_t *)packed->data;
    inflater->avail_in = (uint32_t)packed->length;
    inflater->next_out = plain;
    inflater->avail_out = sizeof plain;
    int status = isal_inflate(inflater);
    *packed = bytes_skip(*packed, packed->length - inflater->avail_in);
    *length = sizeof plain - inflater->avail_out;
    gzip->inflated += *length;
    if (gzip->stage.output.depth > 0 && gzip->inflated > limit_value(LIMIT_PROFILE_SIZE))
        return limit_error(LIMIT_PROFILE_SIZE, "compressed data within compressed data holds too much");
    if (status != ISAL_DECOMP_OK)
        return error_new("the compressed data is damaged");
    return gzip->content->write(gzip->content, (struct bytes){(char *)plain, *length});
}

static struct error *inflate(struct gzip_stage *gzip, bool last) {
    struct bytes packed = buffer_bytes(&gzip->pending);
    struct error *err = NULL;
    while (!err && !gzip->ended && (last || packed.length >= HEADER_ROOM)) {
        if (gzip->inflater.block_state == ISAL_BLOCK_FINISH) {
            gzip->ended = !gzip_has_magic(packed);
            start_member(&gzip->inflater);
            continue;
        }
        size_t length = 0, offered = packed.length;
        err = inflate_step(gzip, &packed, &length);
        if (length == 0 && packed.length == offered && gzip->inflater.block_state != ISAL_BLOCK_FINISH)
            break;
    }
    stage_discard(&gzip->pending, gzip->pending.length - (gzip->ended ? 0 : packed.length));
    return err;
}

static struct error *gzip_write(struct stage *stage, struct bytes chunk) {
    struct gzip_stage *gzip = (struct gzip_stage *)stage;
    struct error *err = NULL;
    for (; chunk.length && !err; chunk = bytes_skip(chunk, STEP)) {
        buffer_add(&gzip->pending, bytes_prefix(chunk, STEP));
        err = inflate(gzip, false);
    }
    return err;
}

/* What was cut off is passed on as far as it goes, and without the trailer that would make it look whole. */
static struct error *gzip_finish(struct stage *stage) {
    struct gzip_stage *gzip = (struct gzip_stage *)stage;
    struct error *err = inflate(gzip, true);
    if (!err)
        err = gzip->content->finish(gzip->content);
    if (err)
        return err;
    gzip->deflater.end_of_stream = gzip->ended;
    gzip->deflater.flush = gzip->ended ? NO_FLUSH : SYNC_FLUSH;
    err = deflate(gzip, bytes_of(""));
    return err || gzip->ended ? err : error_new("the compressed data is cut off");
}

static void gzip_free(struct stage *stage) {
    struct gzip_stage *gzip = (struct gzip_stage *)stage;
    stage_free(gzip->content);
    buffer_free(&gzip->pending);
    free(gzip);
}

struct stage *gzip_stage_new(struct stage_output output) {
    struct gzip_stage *gzip = xcalloc(1, sizeof *gzip);
    gzip->stage = (struct stage){gzip_write, gzip_finish, gzip_free, output};
    gzip->content = sniff_stage_new((struct stage_output){output.redactor, deflate, gzip, output.depth + 1});
    start_member(&gzip->inflater);
    isal_deflate_init(&gzip->deflater);
    gzip->deflater.gzip_flag = IGZIP_GZIP;
    gzip->deflater.level = 1;
    gzip->deflater.level_buf = gzip->workspace;
    gzip->deflater.level_buf_size = sizeof gzip->workspace;
    return &gzip->stage;
}
