#include "formats/nettrace/nettrace_file.h"

#include "base/limit.h"
#include "base/timestamp.h"

enum { GUID_BYTES = 16, ENTRY_BYTES = 64 };

/* A compressed event header starts with these flags. It has only the fields that differ from the previous event's. */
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

void nettrace_file_init(struct nettrace_file *file) {
    file->metadata = (struct nettrace_metadata){.numbers = interner_new(), .memory_used = file->memory_used};
    file->stack_ids = interner_new();
    file->thread_indexes = interner_new();
}

void nettrace_file_free(struct nettrace_file *file) {
    nettrace_file_forget_stacks(file);
    interner_free(file->metadata.numbers);
    interner_free(file->stack_ids);
    interner_free(file->thread_indexes);
    vec_free(&file->metadata.types);
    vec_free(&file->stack_of_id);
    vec_free(&file->thread_of_index);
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
    if (!timestamp_parse(bytes_of(text), &file->start))
        return false;
    return file->start > 0 && file->ticks_per_second && (file->pointer_size == 4 || file->pointer_size == 8);
}

static uint32_t add_stack(struct nettrace_file *file, struct cursor in, struct buffer *addresses) {
    buffer_set_length(addresses, 0);
    for (size_t depth = 0; cursor_remaining(&in) >= file->pointer_size && limit_has_room(LIMIT_STACK_DEPTH, depth);
         depth++) {
        uint64_t address = cursor_little_endian(&in, file->pointer_size);
        buffer_add(addresses, KEY_OF(address));
    }
    uint32_t next_id = interner_count(file->stacks);
    uint32_t stack = interner_add(file->stacks, buffer_bytes(addresses));
    if (stack == next_id)
        *file->memory_used += addresses->length + ENTRY_BYTES;
    return stack;
}

bool nettrace_file_read_stacks(struct nettrace_file *file, struct cursor block) {
    AUTO_BUFFER addresses = {0};
    uint32_t id = (uint32_t)cursor_little_endian(&block, 4);
    *file->memory_used -= file->stack_of_id.count * ENTRY_BYTES;
    for (uint64_t remaining = cursor_little_endian(&block, 4); remaining && !block.overrun; remaining--, id++) {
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
                                   struct nettrace_event_header *header) {
    uint64_t flags = cursor_little_endian(in, 1);
    if (flags & HAS_TYPE)
        header->type = (uint32_t)cursor_varint(in);
    if (flags & HAS_SEQUENCE) {
        cursor_varint(in); /* the sequence number */
        cursor_varint(in); /* the thread that wrote the event */
        cursor_varint(in); /* that thread's processor */
    }
    if (flags & HAS_THREAD)
        header->thread = cursor_varint(in);
    if (flags & HAS_STACK)
        header->stack = (uint32_t)cursor_varint(in);
    header->ticks += cursor_varint(in);
    if (file->version >= 6) {
        if (flags & HAS_ACTIVITY)
            cursor_varint(in);
    } else {
        if (flags & HAS_ACTIVITY)
            cursor_bytes(in, GUID_BYTES);
        if (flags & HAS_RELATED_ACTIVITY)
            cursor_bytes(in, GUID_BYTES);
    }
    if (flags & HAS_SIZE)
        header->size = cursor_varint(in);
}

static void read_plain_header(const struct nettrace_file *file, struct cursor *in,
                              struct nettrace_event_header *header) {
    cursor_bytes(in, 4);
    header->type = cursor_little_endian(in, 4) & INT32_MAX;
    cursor_bytes(in, 4);
    header->thread = cursor_little_endian(in, 8);
    cursor_bytes(in, 8 + 4);
    header->stack = (uint32_t)cursor_little_endian(in, 4);
    header->ticks = cursor_little_endian(in, 8);
    cursor_bytes(in, file->version < 6 ? 2 * GUID_BYTES : 4);
    header->size = cursor_little_endian(in, 4);
}

/* From version 6 on, events refer to a thread by an index. */
static uint64_t thread_id(const struct nettrace_file *file, uint64_t thread) {
    if (file->version < 6)
        return thread;
    uint32_t index = interner_find(file->thread_indexes, KEY_OF(thread));
    return index < file->thread_of_index.count ? file->thread_of_index.items[index] : thread;
}

static void dispatch_event(struct nettrace_file *file, const struct nettrace_event_header *header,
                           struct cursor payload) {
    const struct nettrace_type *type = nettrace_metadata_find(&file->metadata, header->type);
    if (!type || type->provider == NETTRACE_OTHER)
        return;
    double seconds = (double)(int64_t)(header->ticks - file->start_ticks) / (double)file->ticks_per_second;
    if (seconds > (double)limit_value(LIMIT_NETTRACE_SECONDS)) {
        limit_note_truncation(LIMIT_NETTRACE_SECONDS);
        return;
    }
    uint32_t stack = interner_find(file->stack_ids, KEY_OF(header->stack));
    struct nettrace_event event = {
        .type = type,
        .thread = thread_id(file, header->thread),
        .stack = stack < file->stack_of_id.count ? file->stack_of_id.items[stack] : 0,
        .time = file->start + (int64_t)(MAX(seconds, 0) * SECOND),
        .payload = payload,
    };
    file->on_event(file->context, &event);
}

bool nettrace_file_read_events(struct nettrace_file *file, struct cursor block) {
    uint64_t block_header_size = cursor_little_endian(&block, 2);
    bool is_compressed = cursor_little_endian(&block, 2) & 1;
    cursor_bytes(&block, block_header_size - 4);
    struct nettrace_event_header header = {0};
    while (cursor_remaining(&block) && *file->memory_used <= limit_value(LIMIT_NETTRACE_SIZE)) {
        if (is_compressed)
            read_compressed_header(file, &block, &header);
        else
            read_plain_header(file, &block, &header);
        struct cursor payload = cursor_over(cursor_bytes(&block, header.size));
        if (!is_compressed && file->version < 6) /* skip the padding to a multiple of four */
            cursor_bytes(&block, MIN(-header.size % 4, cursor_remaining(&block)));
        if (block.overrun)
            return false;
        bool is_metadata = header.type == 0 && file->version < 6;
        if (is_metadata && !nettrace_metadata_v4(&file->metadata, payload))
            return false;
        dispatch_event(file, &header, payload);
    }
    return !block.overrun;
}
