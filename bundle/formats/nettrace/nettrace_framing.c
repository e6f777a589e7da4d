#include "formats/nettrace/nettrace_framing.h"

#include <inttypes.h>

#include "base/fixed_limits.h"
#include "base/limit.h"

/* These are the numbers of version 6. */
enum nettrace_block_kind {
    BLOCK_END,
    BLOCK_TRACE,
    BLOCK_EVENTS,
    BLOCK_METADATA,
    BLOCK_SEQUENCE_POINT,
    BLOCK_STACKS,
    BLOCK_THREADS,
    BLOCK_UNKNOWN,
};

/* Like a cursor, it keeps the first error, and every later read gives no bytes. */
struct nettrace_input {
    struct nettrace_file *file;
    struct error *err;
};

static void fail_damaged(struct nettrace_input *input) {
    if (!input->err)
        input->err = error_new("it is damaged before byte %" PRIu64, stream_offset(input->file->in));
}

/* Consumes `length` bytes, which are valid until the next call. */
static struct cursor next_bytes(struct nettrace_input *input, uint64_t length) {
    struct nettrace_file *file = input->file;
    if (length > MAX_NETTRACE_BLOCK_BYTES)
        fail_damaged(input);
    if (!input->err && *file->memory_used > limit_value(LIMIT_NETTRACE_SIZE))
        input->err = limit_error(LIMIT_NETTRACE_SIZE, "it holds too many stacks, names and figures");
    if (input->err)
        return cursor_over(bytes_of(""));
    struct bytes ahead = stream_peek(file->in, length);
    if (ahead.length < length) {
        input->err = stream_error(file->in);
        if (!input->err)
            input->err = error_new(file->start ? "it is cut off" : "it ends inside its header");
        return cursor_over(bytes_of(""));
    }
    stream_skip(file->in, length);
    return cursor_over(bytes_prefix(ahead, length));
}

static uint64_t next_number(struct nettrace_input *input, size_t size) {
    struct cursor in = next_bytes(input, size);
    return cursor_little_endian(&in, size);
}

static enum nettrace_block_kind v4_kind_of_type(struct bytes name) {
    if (bytes_is(name, "Trace"))
        return BLOCK_TRACE;
    if (bytes_is(name, "EventBlock") || bytes_is(name, "MetadataBlock")) /* metadata is written as events */
        return BLOCK_EVENTS;
    if (bytes_is(name, "StackBlock"))
        return BLOCK_STACKS;
    if (bytes_is(name, "SPBlock"))
        return BLOCK_SEQUENCE_POINT;
    return BLOCK_UNKNOWN;
}

/* Reads the start of an object, up to its content. Returns BLOCK_END at the end, and after an error. */
static enum nettrace_block_kind v4_read_type(struct nettrace_input *input) {
    enum { TAG_NULL = 1, TAG_BEGIN = 5, MAX_READER_VERSION = 5, MAX_NAME_LENGTH = 64 };
    uint64_t tag = next_number(input, 1);
    if (tag == TAG_NULL)
        return BLOCK_END;
    struct cursor in = next_bytes(input, 2 + 3 * 4);
    cursor_bytes(&in, 2 + 4); /* two more tags, and the type's version */
    uint64_t reader_version = cursor_little_endian(&in, 4);
    uint64_t name_length = cursor_little_endian(&in, 4);
    if (tag != TAG_BEGIN || name_length > MAX_NAME_LENGTH)
        fail_damaged(input);
    if (!input->err && reader_version > MAX_READER_VERSION)
        input->err =
            error_new("it needs a reader of version %" PRIu64 "; try a newer cprof, or PerfView", reader_version);
    in = next_bytes(input, name_length + 1); /* with the closing tag */
    return input->err ? BLOCK_END : v4_kind_of_type(cursor_bytes(&in, name_length));
}

static void v4_read_header(struct nettrace_input *input) {
    enum { HEADER_BYTES = 48 };
    next_bytes(input, strlen("!FastSerialization.1"));
    enum nettrace_block_kind kind = v4_read_type(input);
    struct cursor in = next_bytes(input, HEADER_BYTES + 1);
    if (input->err || kind != BLOCK_TRACE || !nettrace_file_read_clock(input->file, &in)) {
        fail_damaged(input);
        return;
    }
    cursor_bytes(&in, 4); /* the pid */
    input->file->processors = (uint32_t)cursor_little_endian(&in, 4);
}

/* Reads a block of a kind that all versions share, and ignores any other. Returns false if it is damaged. */
static bool read_common_block(struct nettrace_file *file, uint64_t kind, struct cursor block) {
    if (kind == BLOCK_EVENTS)
        return nettrace_file_read_events(file, block);
    if (kind == BLOCK_STACKS)
        return nettrace_file_read_stacks(file, block);
    if (kind == BLOCK_SEQUENCE_POINT)
        nettrace_file_forget_stacks(file);
    return true;
}

static void v4_read(struct nettrace_input *input) {
    struct nettrace_file *file = input->file;
    uint64_t origin = stream_offset(file->in);
    file->version = 4;
    v4_read_header(input);
    for (enum nettrace_block_kind kind = v4_read_type(input); kind != BLOCK_END; kind = v4_read_type(input)) {
        uint64_t size = next_number(input, 4);
        next_bytes(input, (origin - stream_offset(file->in)) % 4); /* a block is aligned to four bytes */
        struct cursor block = next_bytes(input, size);
        if (!input->err && !read_common_block(file, kind, block))
            fail_damaged(input);
        next_bytes(input, 1); /* the closing tag */
    }
}

static bool v6_read_trace(struct nettrace_file *file, struct cursor in) {
    if (file->start || !nettrace_file_read_clock(file, &in))
        return false;
    for (uint64_t remaining = cursor_little_endian(&in, 4); remaining && !in.overrun; remaining--) {
        struct bytes key = nettrace_metadata_utf8(&in);
        struct bytes value = nettrace_metadata_utf8(&in);
        int64_t number = 0;
        if (bytes_is(key, "HardwareThreadCount") && bytes_to_int(value, &number))
            file->processors = (uint32_t)number;
    }
    return !in.overrun;
}

/* A thread is its index, and then optional fields. Only the OS's thread id is used. */
static bool v6_read_thread(struct nettrace_file *file, struct cursor row) {
    enum { THREAD_NAME = 1, THREAD_PROCESS, THREAD_ID, THREAD_KEY_VALUE };
    enum { BYTES_PER_THREAD = 64 };
    uint64_t index = cursor_varint(&row);
    uint64_t id = index;
    while (cursor_remaining(&row)) {
        uint64_t kind = cursor_little_endian(&row, 1);
        if (kind < THREAD_NAME || kind > THREAD_KEY_VALUE)
            break;
        uint64_t number = cursor_varint(&row);
        if (kind == THREAD_ID)
            id = number;
        if (kind == THREAD_NAME || kind == THREAD_KEY_VALUE)
            cursor_bytes(&row, number);
        if (kind == THREAD_KEY_VALUE)
            nettrace_metadata_utf8(&row);
    }
    *vec_at(&file->thread_of_index, interner_add(file->thread_indexes, KEY_OF(index))) = id;
    *file->memory_used += BYTES_PER_THREAD;
    return !row.overrun;
}

/* Reads a block of types or of threads, in which each row starts with its size. */
static bool v6_read_rows(struct nettrace_file *file, uint64_t kind, struct cursor block) {
    if (kind == BLOCK_METADATA)
        cursor_bytes(&block, cursor_little_endian(&block, 2)); /* the block's header */
    while (cursor_remaining(&block)) {
        struct cursor row = cursor_over(cursor_bytes(&block, cursor_little_endian(&block, 2)));
        bool is_valid = kind == BLOCK_METADATA ? nettrace_metadata_v6(&file->metadata, row) : v6_read_thread(file, row);
        if (!is_valid)
            return false;
    }
    return !block.overrun;
}

/* Blocks that remove types or threads are ignored, because an id that is reused simply replaces the old entry. */
static bool v6_read_block(struct nettrace_file *file, uint64_t kind, struct cursor block) {
    if (kind == BLOCK_TRACE)
        return v6_read_trace(file, block);
    if (!file->start)
        return false;
    if (kind == BLOCK_METADATA || kind == BLOCK_THREADS)
        return v6_read_rows(file, kind, block);
    return read_common_block(file, kind, block);
}

static void v6_read(struct nettrace_input *input) {
    struct nettrace_file *file = input->file;
    file->version = (uint32_t)next_number(input, 4);
    if (!input->err && file->version != 6)
        input->err = error_new("it is a .NET trace of version %" PRIu32 ", and only 4 to 6 are read; "
                               "try a newer cprof, or PerfView",
                               file->version);
    next_bytes(input, 4); /* the minor version */
    while (!input->err) {
        struct cursor header = next_bytes(input, 4);
        uint64_t size = cursor_little_endian(&header, 3);
        uint64_t kind = cursor_little_endian(&header, 1);
        if (kind == BLOCK_END)
            return;
        struct cursor block = next_bytes(input, size);
        if (!input->err && !v6_read_block(file, kind, block))
            fail_damaged(input);
    }
}

struct error *nettrace_framing_read(struct nettrace_file *file) {
    struct nettrace_input input = {.file = file};
    struct cursor magic = next_bytes(&input, strlen("Nettrace") + 4);
    if (input.err)
        return input.err;
    if (!bytes_is(cursor_bytes(&magic, strlen("Nettrace")), "Nettrace"))
        return error_new("it is not a .nettrace file");
    nettrace_file_init(file);
    /* Before version 6, the length of the serializer's name follows the magic. */
    if (cursor_little_endian(&magic, 4))
        v4_read(&input);
    else
        v6_read(&input);
    nettrace_file_free(file);
    return input.err;
}
