/* The goroutines or threads of one profile, in the same form for every runtime. */
#pragma once

#include "facts/stacks/callgraph.h"
#include "facts/stacks/wait_site.h"

struct wait_queue;

/* One goroutine or thread. If the profile does not tell them apart, all of those with one stack. */
struct snapshot_thread {
    struct sample sample;
    double count;
    int64_t id, parent; /* 0: unknown */
    int64_t owner;      /* the id of the thread that is known to hold its lock, or 0 */
    double waited;      /* a lower bound, in seconds; NaN if unknown */
    const struct object_ref *refs;
    size_t ref_count;
    struct wait_site site;
    bool is_idle;              /* it waits for work, in or just below its main loop */
    bool is_leaked;            /* Go has proved that it can never wake */
    bool keeps_parents_handle; /* its parent is known, and it is a library's goroutine for an open handle */
    struct wait_queue *queue;  /* what it waits for; the wait graph sets it */
};

struct thread_snapshot {
    const struct profile *profile;
    struct snapshot_thread *threads;
    size_t count;
    bool sampled;         /* the dump's reader kept only a sample of the goroutines that share a stack */
    struct interner *ids; /* a thread's id gives its position in `by_id` */
    const struct snapshot_thread **by_id;
};

/* Goroutines that the capture itself caused are left out. If `previous` is not NULL, a thread that has not run since
 * then has that time added to its wait. */
struct thread_snapshot *thread_snapshot_read(const struct callgraph *graph, const struct profile *profile,
                                             const struct thread_snapshot *previous);
void thread_snapshot_free(struct thread_snapshot *snapshot);

/* Returns NULL if no thread has that id. */
const struct snapshot_thread *thread_snapshot_find(const struct thread_snapshot *snapshot, int64_t id);

/* Whether a stack with that wait is waiting for work, in or just below its main loop. */
bool thread_snapshot_is_idle(const struct callgraph *graph, stack_id id, const struct wait_reason *wait);
