#include "io/gzip.h"

#include <isa-l/igzip_lib.h>

#include "os/thread.h"

enum { STEP = 1 << 20 }; /* ISA-L counts in 32 bits */

/* A generous look-ahead keeps the header, with its file name, within one call. */
enum { LOOK_AHEAD = 4096 };

/* For less than the second, a thread costs as much as it saves. */
enum { BLOCK = 1 << 20, WORTH_WORKING_AHEAD = 8 << 20 };

struct inflated_block {
    struct buffer content;
    struct error *err; /* what follows it */
    bool is_last;
};

struct inflater {
    struct stream *packed;
    struct inflate_state *isal;

    uint64_t given; /* before it worked ahead */
    bool may_work_ahead, works_ahead;

    /* While it does, an errand fills `next` from what `packed` has at hand. */
    struct worker_thread errand;
    bool has_all_input;
    struct inflated_block ready, next;
    size_t taken; /* of `ready` */
};

bool gzip_has_magic(struct bytes head) {
    return bytes_starts_with(head, "\x1f\x8b\x08");
}

static void start_member(struct inflate_state *isal) {
    isal_inflate_init(isal);
    isal->crc_flag = ISAL_GZIP;
}

/* Gives no bytes where it only got through a header. */
static struct error *inflate_step(struct inflater *inflater, char *into, size_t room, size_t *length, bool *ended) {
    struct inflate_state *isal = inflater->isal;
    if (isal->block_state == ISAL_BLOCK_FINISH) {
        if ((*ended = !gzip_has_magic(stream_peek(inflater->packed, 3))))
            return stream_error(inflater->packed);
        start_member(isal);
    }
    struct bytes ahead = bytes_prefix(stream_peek(inflater->packed, LOOK_AHEAD), STEP);
    isal->next_in = (uint8_t *)ahead.data;
    isal->avail_in = (uint32_t)ahead.length;
    isal->next_out = (uint8_t *)into;
    isal->avail_out = (uint32_t)MIN(room, STEP);
    int status = isal_inflate(isal);
    stream_skip(inflater->packed, ahead.length - isal->avail_in);
    *length = MIN(room, STEP) - isal->avail_out;
    if (status == ISAL_INCORRECT_CHECKSUM)
        return error_new("the compressed data fails its checksum");
    if (status != ISAL_DECOMP_OK)
        return error_new("the compressed data is damaged");
    if (*length == 0 && ahead.length == 0 && isal->block_state != ISAL_BLOCK_FINISH) {
        struct error *err = stream_error(inflater->packed);
        return err ? err : error_new("the compressed data is cut off");
    }
    return NULL;
}

/* It stops before `packed` would have to read, which is for the first thread to do. */
static void *fill_next(void *context) {
    struct inflater *inflater = context;
    struct inflated_block *block = &inflater->next;
    buffer_set_length(&block->content, 0);
    while (!block->is_last && block->content.length < BLOCK &&
           (inflater->has_all_input || stream_peek(inflater->packed, 0).length >= LOOK_AHEAD)) {
        size_t room = BLOCK - block->content.length, length = 0;
        block->err = inflate_step(inflater, buffer_reserve(&block->content, room), room, &length, &block->is_last);
        block->is_last |= block->err != NULL;
        buffer_set_length(&block->content, block->content.length + length);
    }
    return NULL;
}

static void start_next(struct inflater *inflater) {
    inflater->has_all_input = stream_peek(inflater->packed, BLOCK / 2).length < BLOCK / 2;
    thread_start(&inflater->errand, fill_next, inflater);
}

static struct error *read_from_blocks(struct inflater *inflater, char *into, size_t room, size_t *length) {
    struct inflated_block *ready = &inflater->ready;
    while (inflater->taken == ready->content.length && !ready->is_last) {
        thread_join(&inflater->errand);
        struct buffer spent = ready->content;
        *ready = inflater->next;
        inflater->next = (struct inflated_block){.content = spent};
        inflater->taken = 0;
        if (!ready->is_last)
            start_next(inflater);
    }
    *length = MIN(room, ready->content.length - inflater->taken);
    memcpy(into, buffer_text(&ready->content) + inflater->taken, *length);
    inflater->taken += *length;
    return *length ? NULL : TAKE(ready->err);
}

static struct error *inflater_read(void *state, char *into, size_t room, size_t *length) {
    struct inflater *inflater = state;
    if (inflater->works_ahead)
        return read_from_blocks(inflater, into, room, length);
    struct error *err = NULL;
    for (bool ended = false; !err && !ended && *length == 0;)
        err = inflate_step(inflater, into, room, length, &ended);
    inflater->given += *length;
    inflater->works_ahead = !err && *length && inflater->may_work_ahead && inflater->given >= WORTH_WORKING_AHEAD;
    if (inflater->works_ahead)
        start_next(inflater);
    return err;
}

static void inflater_work_ahead(void *inflater) {
    ((struct inflater *)inflater)->may_work_ahead = true;
}

static void inflater_close(void *state) {
    struct inflater *inflater = state;
    thread_join(&inflater->errand);
    buffer_free(&inflater->ready.content);
    buffer_free(&inflater->next.content);
    error_free(inflater->ready.err);
    error_free(inflater->next.err);
    free(inflater->isal);
    free(inflater);
}

struct stream *gzip_inflate(struct stream *packed) {
    static const struct stream_source source = {inflater_read, inflater_close, inflater_work_ahead};
    struct inflater *inflater = xmalloc(sizeof *inflater);
    *inflater = (struct inflater){.packed = packed, .isal = xmalloc(sizeof *inflater->isal)};
    start_member(inflater->isal);
    return stream_new(&source, inflater);
}

void gzip_deflate(struct bytes plain, struct buffer *packed) {
    AUTO_FREE struct isal_zstream *isal = xcalloc(1, sizeof *isal);
    AUTO_FREE uint8_t *workspace = xcalloc(1, ISAL_DEF_LVL1_DEFAULT);
    isal_deflate_init(isal);
    isal->gzip_flag = IGZIP_GZIP;
    isal->level = 1;
    isal->level_buf = workspace;
    isal->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    while (isal->internal_state.state != ZSTATE_END) {
        struct bytes step = bytes_prefix(plain, STEP);
        isal->next_in = (uint8_t *)step.data;
        isal->avail_in = (uint32_t)step.length;
        isal->end_of_stream = step.length == plain.length;
        isal->next_out = (uint8_t *)buffer_reserve(packed, STEP);
        isal->avail_out = STEP;
        isal_deflate(isal);
        plain = bytes_skip(plain, step.length - isal->avail_in);
        buffer_set_length(packed, packed->length + STEP - isal->avail_out);
    }
}
