/* A trace is written in batches, each by one thread (or, before Go 1.22, one processor). The batches of one writer are
 * a lane, and the lanes are merged into the one order in which their events happened. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "base/vec.h"

enum { TRACE_EVENT_MAX_ARGUMENTS = 4 };

struct event_stream {
    /* The event that is next. */
    uint64_t ticks;
    unsigned type;
    uint64_t arguments[TRACE_EVENT_MAX_ARGUMENTS];

    struct cursor in;                /* the rest of its batch */
    uint32_t next_batch, last_batch; /* from 1 */

    /* The decoder's, which outlast the batches. */
    struct trace_goroutine *goroutine; /* the one that runs here, or NULL */
    uint32_t processor;                /* from 1 */
    uint32_t syscall_stack;            /* of a system call that may yet turn out to block */
    uint64_t syscall_time;             /* 0: there is none */
};

struct trace_batch {
    uint64_t ticks;
    uint32_t offset, length, next;
};

struct batch_merge {
    struct arena *arena;
    struct interner *writers;
    VEC(struct event_stream *) streams; /* by writer */
    VEC(struct event_stream *) active;  /* those that have batches */
    VEC(struct trace_batch) batches;
    uint64_t forced_events; /* events that had to be played although what they wait for never came */
    bool over_limit;        /* writers past the limit have shared a lane */
};

struct trace_replay;

struct trace_decoder {
    /* Reads the next event from `lane->in`, which is not empty. False if it was only something to pass over.
     * Damage is an overrun of the cursor. */
    bool (*decode)(struct event_stream *lane);
    /* Whether all has happened that the event must follow. Clocks alone don't settle that. */
    bool (*is_ready)(struct trace_replay *replay, const struct event_stream *lane);
    void (*handle)(struct trace_replay *replay, struct event_stream *lane);
};

void batch_merge_init(struct batch_merge *lanes, struct arena *arena);
void batch_merge_free(struct batch_merge *lanes);

/* The writer's lane, which lives in the arena. */
struct event_stream *batch_merge_stream(struct batch_merge *lanes, uint64_t writer);

void batch_merge_add_batch(struct batch_merge *lanes, uint64_t writer, uint64_t ticks, size_t offset, size_t length);

/* Plays and forgets the batches, whose offsets are into `data`. False if it stopped at damage. */
bool batch_merge_run(struct batch_merge *lanes, struct bytes data, const struct trace_decoder *dialect,
                     struct trace_replay *replay);
