/* Version 6: blocks with a size and a kind, and threads that are named by an index. */
#include <inttypes.h>

#include "formats/nettrace/nettrace_file.h"

enum { BLOCK_END, BLOCK_TRACE, BLOCK_EVENTS, BLOCK_METADATA, BLOCK_SEQUENCE_POINT, BLOCK_STACKS, BLOCK_THREADS };
enum { THREAD_NAME = 1, THREAD_PROCESS, THREAD_ID, THREAD_PAIR };
enum { THREAD_BYTES = 64 };

static bool read_trace(struct nettrace_file *file, struct cursor in) {
    if (file->start || !nettrace_file_read_clock(file, &in))
        return false;
    for (uint64_t left = cursor_little_endian(&in, 4); left && !in.overrun; left--) {
        struct bytes key = nettrace_metadata_utf8(&in);
        struct bytes value = nettrace_metadata_utf8(&in);
        int64_t number = 0;
        if (bytes_is(key, "HardwareThreadCount") && bytes_to_int(value, &number))
            file->processors = (uint32_t)number;
    }
    return !in.overrun;
}

static bool read_thread(struct nettrace_file *file, struct cursor row) {
    uint64_t index = cursor_varint(&row);
    uint64_t id = index;
    for (uint64_t kind; cursor_remaining(&row) && (kind = cursor_little_endian(&row, 1)) && kind <= THREAD_PAIR;) {
        uint64_t number = cursor_varint(&row);
        id = kind == THREAD_ID ? number : id;
        if (kind == THREAD_NAME || kind == THREAD_PAIR)
            cursor_bytes(&row, number);
        if (kind == THREAD_PAIR)
            nettrace_metadata_utf8(&row);
    }
    *vec_at(&file->thread_of_index, interner_add(file->thread_indexes, KEY_OF(index))) = id;
    *file->memory_used += THREAD_BYTES;
    return !row.overrun;
}

static bool read_rows(struct nettrace_file *file, struct cursor block,
                      bool (*read_row)(struct nettrace_file *, struct cursor)) {
    while (cursor_remaining(&block))
        if (!read_row(file, cursor_over(cursor_bytes(&block, cursor_little_endian(&block, 2)))))
            return false;
    return !block.overrun;
}

/* Types and threads that a file lets go of are replaced when their ids come again, so those blocks can be passed over.
 */
static bool read_block(struct nettrace_file *file, uint64_t kind, struct cursor block) {
    if (kind != BLOCK_TRACE && !file->start)
        return false;
    switch (kind) {
    case BLOCK_TRACE:
        return read_trace(file, block);
    case BLOCK_EVENTS:
        return nettrace_file_read_events(file, block);
    case BLOCK_METADATA:
        cursor_bytes(&block, cursor_little_endian(&block, 2));
        return read_rows(file, block, nettrace_metadata_v6);
    case BLOCK_SEQUENCE_POINT:
        nettrace_file_forget_stacks(file);
        return true;
    case BLOCK_STACKS:
        return nettrace_file_read_stacks(file, block);
    case BLOCK_THREADS:
        return read_rows(file, block, read_thread);
    default:
        return true;
    }
}

struct error *nettrace_v6_read(struct nettrace_file *file) {
    struct cursor in;
    struct error *err = nettrace_file_next(file, 4, &in);
    file->version = (uint32_t)cursor_little_endian(&in, 4);
    if (!err && file->version != 6)
        return error_new("it is a .NET trace of version %" PRIu32 ", and only 4 to 6 are read; "
                         "try a newer cprof, or PerfView",
                         file->version);
    err = err ? err : nettrace_file_next(file, 4, &in); /* the minor version */
    while (!err && !(err = nettrace_file_next(file, 4, &in))) {
        uint64_t size = cursor_little_endian(&in, 3);
        uint64_t kind = cursor_little_endian(&in, 1);
        if (kind == BLOCK_END || (err = nettrace_file_next(file, size, &in)))
            break;
        err = read_block(file, kind, in) ? NULL : nettrace_file_damage_error(file);
    }
    return err;
}
