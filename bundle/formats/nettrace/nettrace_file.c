#include "formats/nettrace/nettrace_file.h"

#include <inttypes.h>

#include "base/fixed_limits.h"
#include "base/limit.h"
#include "base/timestamp.h"

enum { GUID_BYTES = 16, ENTRY_BYTES = 64 };

/* What a compressed row has, where it differs from the row before. */
enum {
    HAS_TYPE = 1,
    HAS_SEQUENCE = 2,
    HAS_THREAD = 4,
    HAS_STACK = 8,
    HAS_ACTIVITY = 16, /* from version 6 on, a list of labels */
    HAS_RELATED_ACTIVITY = 32,
    HAS_SIZE = 128,
};

struct nettrace_event_header {
    uint32_t type, stack;
    uint64_t thread, ticks, size;
};

struct error *nettrace_file_next(struct nettrace_file *file, uint64_t length, struct cursor *bytes) {
    *bytes = cursor_over(bytes_of(""));
    if (length > MAX_NETTRACE_BLOCK_BYTES)
        return nettrace_file_damage_error(file);
    if (*file->memory_used > limit_value(LIMIT_NETTRACE_SIZE))
        return limit_error(LIMIT_NETTRACE_SIZE, "it holds too many stacks, names and figures");
    struct bytes ahead = stream_peek(file->in, length);
    if (ahead.length < length) {
        struct error *err = stream_error(file->in);
        return err ? err : error_new(file->start ? "it is cut off" : "it ends inside its header");
    }
    stream_skip(file->in, length);
    *bytes = cursor_over(bytes_prefix(ahead, length));
    return NULL;
}

struct error *nettrace_file_damage_error(const struct nettrace_file *file) {
    return error_new("it is damaged before byte %" PRIu64, stream_offset(file->in));
}

bool nettrace_file_read_clock(struct nettrace_file *file, struct cursor *header) {
    enum { YEAR, MONTH, WEEKDAY, DAY, HOURS, MINUTES, SECONDS, MILLISECONDS, PARTS };
    unsigned date[PARTS];
    for (size_t i = 0; i < PARTS; i++)
        date[i] = (unsigned)cursor_little_endian(header, 2);
    file->start_ticks = cursor_little_endian(header, 8);
    file->ticks_per_second = cursor_little_endian(header, 8);
    file->pointer_size = (uint32_t)cursor_little_endian(header, 4);
    AUTO_FREE char *text = xasprintf("%04u-%02u-%02uT%02u:%02u:%02u.%03uZ", date[YEAR], date[MONTH], date[DAY],
                                     date[HOURS], date[MINUTES], date[SECONDS], date[MILLISECONDS]);
    return timestamp_parse(bytes_of(text), &file->start) && file->start > 0 && file->ticks_per_second &&
           (file->pointer_size == 4 || file->pointer_size == 8);
}

static uint32_t add_stack(struct nettrace_file *file, struct cursor in, struct buffer *addresses) {
    buffer_set_length(addresses, 0);
    for (size_t depth = 0; cursor_remaining(&in) >= file->pointer_size && limit_has_room(LIMIT_STACK_DEPTH, depth);
         depth++) {
        uint64_t address = cursor_little_endian(&in, file->pointer_size);
        buffer_add(addresses, KEY_OF(address));
    }
    uint32_t known = interner_count(file->stacks);
    uint32_t stack = interner_add(file->stacks, buffer_bytes(addresses));
    *file->memory_used += stack == known ? addresses->length + ENTRY_BYTES : 0;
    return stack;
}

bool nettrace_file_read_stacks(struct nettrace_file *file, struct cursor block) {
    AUTO_BUFFER addresses = {0};
    uint32_t id = (uint32_t)cursor_little_endian(&block, 4);
    *file->memory_used -= file->stack_of_id.count * ENTRY_BYTES;
    for (uint64_t left = cursor_little_endian(&block, 4); left && !block.overrun; left--, id++) {
        struct cursor stack = cursor_over(cursor_bytes(&block, cursor_little_endian(&block, 4)));
        *vec_at(&file->stack_of_id, interner_add(file->stack_ids, KEY_OF(id))) = add_stack(file, stack, &addresses);
    }
    *file->memory_used += file->stack_of_id.count * ENTRY_BYTES;
    return !block.overrun;
}

void nettrace_file_forget_stacks(struct nettrace_file *file) {
    if (file->stack_of_id.count == 0)
        return;
    *file->memory_used -= file->stack_of_id.count * ENTRY_BYTES;
    file->stack_of_id.count = 0;
    interner_free(file->stack_ids);
    file->stack_ids = interner_new();
}

static void read_compressed_header(const struct nettrace_file *file, struct cursor *in,
                                   struct nettrace_event_header *row) {
    uint64_t has = cursor_little_endian(in, 1);
    row->type = has & HAS_TYPE ? (uint32_t)cursor_varint(in) : row->type;
    for (int i = 0; has & HAS_SEQUENCE && i < 3; i++)
        cursor_varint(in); /* its number, the thread that wrote it, and that one's processor */
    row->thread = has & HAS_THREAD ? cursor_varint(in) : row->thread;
    row->stack = has & HAS_STACK ? (uint32_t)cursor_varint(in) : row->stack;
    row->ticks += cursor_varint(in);
    if (file->version < 6)
        cursor_bytes(in, (has & HAS_ACTIVITY ? GUID_BYTES : 0) + (has & HAS_RELATED_ACTIVITY ? GUID_BYTES : 0));
    else if (has & HAS_ACTIVITY)
        cursor_varint(in);
    row->size = has & HAS_SIZE ? cursor_varint(in) : row->size;
}

static void read_plain_header(const struct nettrace_file *file, struct cursor *in, struct nettrace_event_header *row) {
    cursor_bytes(in, 4);
    row->type = cursor_little_endian(in, 4) & INT32_MAX;
    cursor_bytes(in, 4);
    row->thread = cursor_little_endian(in, 8);
    cursor_bytes(in, 8 + 4);
    row->stack = (uint32_t)cursor_little_endian(in, 4);
    row->ticks = cursor_little_endian(in, 8);
    cursor_bytes(in, file->version < 6 ? 2 * GUID_BYTES : 4);
    row->size = cursor_little_endian(in, 4);
}

static void dispatch_event(struct nettrace_file *file, const struct nettrace_event_header *row, struct cursor payload) {
    uint32_t type = interner_find(file->type_ids, KEY_OF(row->type));
    double seconds = (double)(int64_t)(row->ticks - file->start_ticks) / (double)file->ticks_per_second;
    if (type >= file->types.count || !file->types.items[type].provider)
        return;
    if (seconds > (double)limit_value(LIMIT_NETTRACE_SECONDS)) {
        limit_note_truncation(LIMIT_NETTRACE_SECONDS);
        return;
    }
    uint32_t stack = interner_find(file->stack_ids, KEY_OF(row->stack));
    uint32_t index = file->version < 6 ? INTERNER_NOT_FOUND : interner_find(file->thread_indexes, KEY_OF(row->thread));
    struct nettrace_event event = {
        .type = &file->types.items[type],
        .thread = index < file->thread_of_index.count ? file->thread_of_index.items[index] : row->thread,
        .stack = stack < file->stack_of_id.count ? file->stack_of_id.items[stack] : 0,
        .time = file->start + (int64_t)(MAX(seconds, 0) * SECOND),
        .payload = payload,
    };
    file->on_event(file->context, &event);
}

/* Before version 6, a type is described by an event of the type 0. */
bool nettrace_file_read_events(struct nettrace_file *file, struct cursor block) {
    uint64_t header_size = cursor_little_endian(&block, 2);
    bool compressed = cursor_little_endian(&block, 2) & 1;
    cursor_bytes(&block, header_size - 4);
    struct nettrace_event_header row = {0};
    while (cursor_remaining(&block) && *file->memory_used <= limit_value(LIMIT_NETTRACE_SIZE)) {
        (compressed ? read_compressed_header : read_plain_header)(file, &block, &row);
        struct cursor payload = cursor_over(cursor_bytes(&block, row.size));
        if (!compressed && file->version < 6)
            cursor_bytes(&block, MIN(-row.size % 4, cursor_remaining(&block)));
        if (block.overrun || (row.type == 0 && file->version < 6 && !nettrace_metadata_v4(file, payload)))
            return false;
        dispatch_event(file, &row, payload);
    }
    return !block.overrun;
}

static struct error *read_by_version(struct nettrace_file *file) {
    struct cursor magic;
    struct error *err = nettrace_file_next(file, strlen("Nettrace") + 4, &magic);
    if (err)
        return err;
    if (!bytes_is(cursor_bytes(&magic, strlen("Nettrace")), "Nettrace"))
        return error_new("it is not a .nettrace file");
    return cursor_little_endian(&magic, 4) ? nettrace_v4_read(file) : nettrace_v6_read(file);
}

struct error *nettrace_file_read(struct nettrace_file *file) {
    file->type_ids = interner_new();
    file->stack_ids = interner_new();
    file->thread_indexes = interner_new();
    struct error *err = read_by_version(file);
    nettrace_file_forget_stacks(file);
    interner_free(file->type_ids);
    interner_free(file->stack_ids);
    interner_free(file->thread_indexes);
    vec_free(&file->types);
    vec_free(&file->stack_of_id);
    vec_free(&file->thread_of_index);
    return err;
}
