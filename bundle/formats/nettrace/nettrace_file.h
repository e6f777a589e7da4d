/* The container of a .NET trace: blocks of event types, stacks and events. It knows no event's meaning. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "base/vec.h"
#include "io/stream.h"

enum { NETTRACE_MAX_FIELDS = 24, NETTRACE_PROVIDER_BYTES = 96 };

enum nettrace_provider { NETTRACE_OTHER, NETTRACE_RUNTIME, NETTRACE_RUNDOWN, NETTRACE_SAMPLER, NETTRACE_COUNTERS };

enum nettrace_field_role { NETTRACE_UNUSED, NETTRACE_NAME, NETTRACE_MEAN, NETTRACE_INCREMENT };

struct nettrace_field {
    uint8_t code; /* System.TypeCode */
    uint8_t role;
};

/* The runtime's own events have no fields here: they are known by their provider and id. */
struct nettrace_type {
    enum nettrace_provider provider;
    uint32_t id;
    char provider_name[NETTRACE_PROVIDER_BYTES];
    struct nettrace_field fields[NETTRACE_MAX_FIELDS]; /* a counter's leading ones, with structs laid flat */
    size_t field_count;
};

struct nettrace_event {
    const struct nettrace_type *type;
    uint64_t thread;
    uint32_t stack; /* in the file's `stacks` */
    int64_t time;
    struct cursor payload;
};

struct nettrace_file {
    /* From the caller. */
    struct stream *in;
    struct interner *stacks; /* each key is an array of 64-bit addresses, leaf first; 0 is the empty one */
    size_t *memory_used;     /* about how many bytes the caller and the file hold */
    void (*on_event)(void *context, struct nettrace_event *event);
    void *context;

    /* From the header. */
    uint32_t version, pointer_size, processors;
    int64_t start;
    uint64_t start_ticks, ticks_per_second;

    struct interner *type_ids, *stack_ids, *thread_indexes;
    VEC(struct nettrace_type) types;
    VEC(uint32_t) stack_of_id;
    VEC(uint64_t) thread_of_index;
};

/* Calls `take` for each event. Those of one thread come in the order of time. */
struct error *nettrace_file_read(struct nettrace_file *file) MUST_USE;

/* For the two framings, versions 4 and 5 in nettrace_v4.c and version 6 in nettrace_v6.c. Each starts after the magic.
 */

struct error *nettrace_v4_read(struct nettrace_file *file) MUST_USE;
struct error *nettrace_v6_read(struct nettrace_file *file) MUST_USE;

/* Takes the next `length` bytes of the file, which are good until the next call. */
struct error *nettrace_file_next(struct nettrace_file *file, uint64_t length, struct cursor *bytes) MUST_USE;

/* Each of these is false where the bytes are not what they should be. */
bool nettrace_file_read_clock(struct nettrace_file *file, struct cursor *header);
bool nettrace_file_read_stacks(struct nettrace_file *file, struct cursor block);
bool nettrace_file_read_events(struct nettrace_file *file, struct cursor block);

void nettrace_file_forget_stacks(struct nettrace_file *file);
struct error *nettrace_file_damage_error(const struct nettrace_file *file) MUST_USE;

/* Each reads the description of one type of event: nettrace_metadata.c. */
bool nettrace_metadata_v4(struct nettrace_file *file, struct cursor row);
bool nettrace_metadata_v6(struct nettrace_file *file, struct cursor row);

/* Replaces `out` with a string in UTF-16 that ends in NUL, as UTF-8. */
struct bytes nettrace_metadata_utf16(struct cursor *in, struct buffer *out);

static inline struct bytes nettrace_metadata_utf8(struct cursor *in) {
    return cursor_bytes(in, cursor_varint(in));
}
