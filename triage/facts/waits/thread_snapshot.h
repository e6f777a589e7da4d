/* The goroutines or threads of one profile, as the wait graph needs them from every runtime. */
#pragma once

#include "facts/stacks/callgraph.h"
#include "facts/stacks/wait_site.h"

struct wait_queue;

/* One goroutine or thread; or all that have one stack, where the profile does not tell them apart. */
struct snapshot_thread {
    struct sample sample;
    double count;
    int64_t id, parent; /* 0: unknown */
    int64_t owner;      /* the id of the thread that is known to hold its lock; or 0 */
    double waited;      /* in seconds, at least; NaN if the profile can't say */
    const struct object_ref *refs;
    size_t ref_count;
    struct wait_site site;
    bool is_idle;             /* it waits for work, in or just below its own loop */
    bool is_leaked;           /* Go has proved that it can never wake */
    struct wait_queue *queue; /* what it waits for; the wait graph sets it */
};

struct thread_snapshot {
    const struct profile *profile;
    struct snapshot_thread *threads;
    size_t count;
    bool sampled;         /* of very many goroutines with one stack, only some are listed */
    struct interner *ids; /* a thread's id gives its position in `by_id` */
    const struct snapshot_thread **by_id;
};

/* It lives in `arena`. The capture's own goroutines are left out. `previous` may be NULL: a thread that has not run
 * since then has waited that much longer. */
struct thread_snapshot *thread_snapshot_read(struct arena *arena, const struct callgraph *graph,
                                             const struct profile *profile, const struct thread_snapshot *previous);

/* NULL if there is none. */
const struct snapshot_thread *thread_snapshot_find(const struct thread_snapshot *snapshot, int64_t id);

/* Whether a stack with that wait is waiting for work, in or just below its own loop. */
bool thread_snapshot_is_idle(const struct callgraph *graph, stack_id id, const struct wait_reason *wait);
