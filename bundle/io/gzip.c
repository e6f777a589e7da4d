#include "io/gzip.h"

#include <isa-l/igzip_lib.h>

#include "base/cursor.h"
#include "os/avx.h"
#include "os/thread.h"

enum {
    MAX_STEP_BYTES = 1 << 20,   /* for one call of ISA-L, whose lengths have 32 bits */
    MIN_INPUT_BYTES = 4096,     /* enough for a header, with its file name, to be parsed in one call */
    BLOCK_BYTES = 1 << 20,      /* of output, in read-ahead mode */
    READ_AHEAD_AFTER = 8 << 20, /* for less output, a thread costs as much as it saves */
};

struct inflated_block {
    struct buffer content;
    struct error *err; /* the error that follows the content, or NULL */
    bool is_last;
};

struct inflater {
    struct stream *in;
    struct inflate_state *isal;
    uint64_t bytes_out; /* before read-ahead started */
    bool read_ahead_allowed, reading_ahead;

    /* Read-ahead uses two buffers: `thread` inflates into `next` while the caller reads `current`. */
    struct worker_thread thread;
    bool input_fully_buffered;
    struct inflated_block current, next;
    size_t current_offset;
};

bool gzip_has_magic(struct bytes head) {
    return bytes_starts_with(head, "\x1f\x8b\x08");
}

size_t gzip_stated_size(struct bytes file) {
    enum { SIZE_BYTES = 4 };
    struct cursor trailer = cursor_over(bytes_skip(file, file.length - MIN(file.length, SIZE_BYTES)));
    return (size_t)cursor_little_endian(&trailer, SIZE_BYTES);
}

static void start_member(struct inflate_state *isal) {
    isal_inflate_init(isal);
    isal->crc_flag = ISAL_GZIP;
}

/* Calls ISA-L once. `length` may be 0 before the end, if only a header was consumed. */
static struct error *inflate_step(struct inflater *inflater, char *dest, size_t size, size_t *length, bool *at_end) {
    struct inflate_state *isal = inflater->isal;
    if (isal->block_state == ISAL_BLOCK_FINISH) {
        *at_end = !gzip_has_magic(stream_peek(inflater->in, 3));
        if (*at_end)
            return stream_error(inflater->in);
        start_member(isal);
    }
    struct bytes input = bytes_prefix(stream_peek(inflater->in, MIN_INPUT_BYTES), MAX_STEP_BYTES);
    size = MIN(size, MAX_STEP_BYTES);
    isal->next_in = (uint8_t *)input.data;
    isal->avail_in = (uint32_t)input.length;
    isal->next_out = (uint8_t *)dest;
    isal->avail_out = (uint32_t)size;
    int status = isal_inflate(isal);
    avx_clear_state();
    stream_skip(inflater->in, input.length - isal->avail_in);
    *length = size - isal->avail_out;
    if (status == ISAL_INCORRECT_CHECKSUM)
        return error_new("the compressed data fails its checksum");
    if (status != ISAL_DECOMP_OK)
        return error_new("the compressed data is damaged");
    if (*length > 0 || input.length > 0 || isal->block_state == ISAL_BLOCK_FINISH)
        return NULL;
    struct error *err = stream_error(inflater->in);
    if (err)
        return err;
    return error_new("the compressed data is cut off");
}

/* Runs on the worker thread. It uses only buffered input, because only the caller's thread may read the source. */
static void *fill_next_block(void *context) {
    struct inflater *inflater = context;
    struct inflated_block *block = &inflater->next;
    buffer_set_length(&block->content, 0);
    while (!block->is_last && block->content.length < BLOCK_BYTES) {
        if (!inflater->input_fully_buffered && stream_peek(inflater->in, 0).length < MIN_INPUT_BYTES)
            break;
        size_t size = BLOCK_BYTES - block->content.length;
        size_t length = 0;
        block->err = inflate_step(inflater, buffer_reserve(&block->content, size), size, &length, &block->is_last);
        if (block->err)
            block->is_last = true;
        buffer_set_length(&block->content, block->content.length + length);
    }
    return NULL;
}

static void start_next_block(struct inflater *inflater) {
    inflater->input_fully_buffered = stream_peek(inflater->in, BLOCK_BYTES / 2).length < BLOCK_BYTES / 2;
    thread_start(&inflater->thread, fill_next_block, inflater);
}

static struct error *read_from_blocks(struct inflater *inflater, char *dest, size_t size, size_t *length) {
    struct inflated_block *current = &inflater->current;
    while (inflater->current_offset == current->content.length && !current->is_last) {
        thread_join(&inflater->thread);
        struct buffer used = current->content;
        *current = inflater->next;
        inflater->next = (struct inflated_block){.content = used};
        inflater->current_offset = 0;
        if (!current->is_last)
            start_next_block(inflater);
    }
    *length = MIN(size, current->content.length - inflater->current_offset);
    if (*length == 0)
        return TAKE(current->err);
    memcpy(dest, current->content.data + inflater->current_offset, *length);
    inflater->current_offset += *length;
    return NULL;
}

static struct error *inflater_read(void *state, char *dest, size_t size, size_t *length) {
    struct inflater *inflater = state;
    if (inflater->reading_ahead)
        return read_from_blocks(inflater, dest, size, length);
    bool at_end = false;
    while (*length == 0) {
        struct error *err = inflate_step(inflater, dest, size, length, &at_end);
        if (err || at_end)
            return err;
    }
    inflater->bytes_out += *length;
    if (inflater->read_ahead_allowed && inflater->bytes_out >= READ_AHEAD_AFTER) {
        inflater->reading_ahead = true;
        start_next_block(inflater);
    }
    return NULL;
}

static void inflater_enable_read_ahead(void *state) {
    struct inflater *inflater = state;
    inflater->read_ahead_allowed = true;
}

static void inflater_close(void *state) {
    struct inflater *inflater = state;
    thread_join(&inflater->thread);
    buffer_free(&inflater->current.content);
    buffer_free(&inflater->next.content);
    error_free(inflater->current.err);
    error_free(inflater->next.err);
    free(inflater->isal);
    free(inflater);
}

struct stream *gzip_inflate(struct stream *in) {
    static const struct stream_source source = {inflater_read, inflater_close, inflater_enable_read_ahead};
    struct inflater *inflater = xmalloc(sizeof *inflater);
    *inflater = (struct inflater){.in = in, .isal = xmalloc(sizeof *inflater->isal)};
    start_member(inflater->isal);
    return stream_new(&source, inflater);
}

bool gzip_inflate_exactly(struct bytes file, size_t size, struct buffer *out) {
    AUTO(stream) in = stream_from_bytes(file);
    AUTO_FREE struct inflate_state *isal = xmalloc(sizeof *isal);
    struct inflater inflater = {.in = in, .isal = isal};
    start_member(isal);
    char *dest = buffer_reserve(out, size + 1); /* one more, to notice longer content */
    for (bool at_end = false; !at_end && out->length <= size;) {
        size_t length = 0;
        AUTO(error) err = inflate_step(&inflater, dest + out->length, size + 1 - out->length, &length, &at_end);
        if (err)
            return false;
        buffer_set_length(out, out->length + length);
    }
    return out->length == size;
}

struct gzip_writer {
    struct isal_zstream isal;
    uint8_t workspace[];
};

struct gzip_writer *gzip_writer_new(enum gzip_level level) {
    static const uint32_t workspace_sizes[] = {
        [GZIP_LOW_MEMORY] = ISAL_DEF_LVL1_SMALL,
        [GZIP_FAST] = ISAL_DEF_LVL2_DEFAULT,
        [GZIP_REPRODUCIBLE] = ISAL_DEF_LVL3_DEFAULT,
    };
    struct gzip_writer *writer = xcalloc(1, sizeof *writer + workspace_sizes[level]);
    isal_deflate_init(&writer->isal);
    writer->isal.gzip_flag = IGZIP_GZIP;
    writer->isal.level = level;
    writer->isal.level_buf = writer->workspace;
    writer->isal.level_buf_size = workspace_sizes[level];
    return writer;
}

void gzip_writer_free(struct gzip_writer *writer) {
    free(writer);
}

void gzip_writer_add(struct gzip_writer *writer, struct bytes data, struct buffer *out) {
    enum { OUTPUT_STEP_BYTES = 16 << 10 };
    struct isal_zstream *isal = &writer->isal;
    bool has_more = true;
    while (has_more && isal->internal_state.state != ZSTATE_END) {
        struct bytes input = bytes_prefix(data, MAX_STEP_BYTES);
        isal->next_in = (uint8_t *)input.data;
        isal->avail_in = (uint32_t)input.length;
        isal->next_out = (uint8_t *)buffer_reserve(out, OUTPUT_STEP_BYTES);
        isal->avail_out = OUTPUT_STEP_BYTES;
        isal_deflate(isal);
        avx_clear_state();
        data = bytes_skip(data, input.length - isal->avail_in);
        buffer_set_length(out, out->length + OUTPUT_STEP_BYTES - isal->avail_out);
        has_more = data.length > 0 || isal->avail_out == 0 || isal->end_of_stream;
    }
}

void gzip_writer_finish(struct gzip_writer *writer, struct buffer *out) {
    writer->isal.end_of_stream = true;
    gzip_writer_add(writer, bytes_of(""), out);
}

void gzip_writer_finish_truncated(struct gzip_writer *writer, struct buffer *out) {
    writer->isal.flush = SYNC_FLUSH;
    gzip_writer_add(writer, bytes_of(""), out);
}

void gzip_deflate(struct bytes data, struct buffer *out) {
    AUTO(gzip_writer) writer = gzip_writer_new(GZIP_REPRODUCIBLE);
    gzip_writer_add(writer, data, out);
    gzip_writer_finish(writer, out);
}
