/* Merges the batches of a trace into the order in which their events happened.
 *
 * Each batch has one writer: a thread, or before Go 1.22 a processor. The batches of one writer form an event stream,
 * which is already in order. The streams are combined by a k-way merge, with a binary min-heap keyed on the time of
 * each stream's next event.
 *
 * Timestamps alone are not enough, because the clocks of CPUs differ: "start goroutine 7" may be stamped earlier than
 * "unblock goroutine 7". So the decoder is asked whether the earliest event is ready. If it is not, its stream is
 * stalled and asked again after every other event. If nothing else can run, the earliest stalled event is forced. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "base/vec.h"

enum { TRACE_EVENT_MAX_ARGUMENTS = 4 };

struct event_stream {
    /* The next event. */
    uint64_t ticks;
    unsigned type;
    uint64_t arguments[TRACE_EVENT_MAX_ARGUMENTS];

    struct cursor in;                /* the rest of the current batch */
    uint32_t next_batch, last_batch; /* counted from 1; 0 if there is none */

    /* The decoder's state for this writer, which persists across batches. */
    struct trace_goroutine *goroutine; /* the one that is running, or NULL */
    uint32_t processor;                /* counted from 1 */
    uint32_t syscall_stack;            /* of a system call that may still turn out to block */
    uint64_t syscall_time;             /* 0 if there is no such call */
};

struct trace_batch {
    uint64_t ticks;
    uint32_t offset, length;
    uint32_t next; /* the same writer's next batch, counted from 1 */
};

struct batch_merge {
    struct arena *arena;
    struct interner *writers;
    VEC(struct event_stream *) streams; /* by writer */
    VEC(struct event_stream *) active;  /* those that have batches */
    VEC(struct trace_batch) batches;
    uint64_t forced_events; /* handled although they never became ready */
    bool over_limit;        /* there were too many writers, and some shared a stream */
};

struct trace_replay;

/* What differs between the versions of the format. */
struct trace_decoder {
    /* Reads the next event from `stream->in`, which is not empty. Returns false if it is one to skip. Damaged input
     * sets the cursor's `overrun`. */
    bool (*decode)(struct event_stream *stream);
    /* Whether every event that must precede the stream's next one has been handled. */
    bool (*is_ready)(struct trace_replay *replay, const struct event_stream *stream);
    void (*handle)(struct trace_replay *replay, struct event_stream *stream);
};

void batch_merge_init(struct batch_merge *merge, struct arena *arena);
void batch_merge_free(struct batch_merge *merge);

/* Returns the writer's stream, which lives in the arena. */
struct event_stream *batch_merge_stream(struct batch_merge *merge, uint64_t writer);

void batch_merge_add_batch(struct batch_merge *merge, uint64_t writer, uint64_t ticks, size_t offset, size_t length);

/* Handles every event of the batches, whose offsets are into `data`, and then forgets the batches.
 * Returns false if it stopped at a damaged event. */
bool batch_merge_run(struct batch_merge *merge, struct bytes data, const struct trace_decoder *decoder,
                     struct trace_replay *replay);
