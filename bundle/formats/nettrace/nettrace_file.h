/* Decodes the blocks of a .NET trace that hold the clock, stacks and events. It passes each event to a callback, and
 * does not know what any of them means. */
#pragma once

#include "formats/nettrace/nettrace_metadata.h"
#include "io/stream.h"

struct nettrace_event {
    const struct nettrace_type *type;
    uint64_t thread;
    uint32_t stack; /* an id in the file's `stacks` */
    int64_t time;
    struct cursor payload;
};

struct nettrace_file {
    /* Set by the caller. */
    struct stream *in;
    struct interner *stacks; /* each key is an array of 64-bit addresses, leaf first; 0 is the empty stack */
    size_t *memory_used;     /* an estimate, in bytes, for both the caller and the file */
    void (*on_event)(void *context, struct nettrace_event *event);
    void *context;

    /* From the header. */
    uint32_t version, pointer_size, processors;
    int64_t start;
    uint64_t start_ticks, ticks_per_second;

    struct nettrace_metadata metadata;
    struct interner *stack_ids, *thread_indexes;
    VEC(uint32_t) stack_of_id;
    VEC(uint64_t) thread_of_index;
};

/* Call it after setting the caller's fields. */
void nettrace_file_init(struct nettrace_file *file);
void nettrace_file_free(struct nettrace_file *file);

/* Each returns false if the data is damaged. */
bool nettrace_file_read_clock(struct nettrace_file *file, struct cursor *header);
bool nettrace_file_read_stacks(struct nettrace_file *file, struct cursor block);
bool nettrace_file_read_events(struct nettrace_file *file, struct cursor block);

/* Stack ids are valid only until the next sequence point. */
void nettrace_file_forget_stacks(struct nettrace_file *file);
