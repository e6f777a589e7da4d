/* facts/waits builds the wait-for graph of one snapshot, for every runtime, and finds its deadlocks.
 *
 *     thread_snapshot   reads a profile's goroutines or threads
 *     thread_index      indexes them by package, receiver, held lock and parent
 *     holders           finds the holder of each queue
 *     wait_graph        forms the queues, and finds cycles
 *
 * Threads that wait for the same thing form a queue. A lock is identified by its address if the dump has one, and
 * otherwise by the object or the type whose method takes it. Each queue has at most one holder, which may itself wait
 * in a queue. So a chain of holders either ends or forms a cycle, which is a deadlock:
 *
 *     Post ─waits─▶ Audit's lock ─held by─▶ Scan ─waits─▶ Ledger's lock ─held by─▶ Post
 *
 * A holder is *observed* if the runtime names it, as a JVM dump and a pthread mutex do. Go names none, so holders.h
 * scores the candidates. The edge is then *profiled* if the mutex profile saw that function unlock, and *inferred*
 * otherwise. A cycle is as certain as its least certain edge. */
#pragma once

#include "facts/waits/thread_snapshot.h"

enum edge_source { EDGE_NONE, EDGE_INFERRED, EDGE_PROFILED, EDGE_OBSERVED };

struct queue_holder {
    const struct snapshot_thread *thread; /* NULL: none was found */
    function_id function;                 /* the function in which it holds the resource */
    enum edge_source source;
    double score;
    double features[HOLDER_FEATURE_COUNT];
};

struct wait_queue {
    const struct snapshot_thread *waiter; /* the thread that has waited longest */
    double count;
    uint64_t address; /* of the lock, or 0 */
    uint64_t object;  /* the receiver of the waiting method, if the lock may be one of its fields, or 0 */
    bool has_writer;  /* a writer waits, so many readers may hold the lock */

    struct queue_holder holder;
    bool holder_gone;   /* the runtime names a thread that no longer exists */
    bool could_be_held; /* false only if no thread in the snapshot could be the holder */
    bool unsearched;    /* `max_holder_checks` ran out before this queue was searched */

    size_t cycle; /* how many queues its cycle has; 0 if it is in none */
    enum edge_source cycle_source;
    bool cycle_of_locks;
};

struct wait_graph {
    const struct thread_snapshot *snapshot;
    struct wait_queue *queues;
    size_t count;
};

/* The graph is allocated in `arena`, and each thread's `queue` is set. `unlockers` says, by function, which were seen
 * to release a lock. `checks_left` is the search's budget of frames, and is decreased. It changes nothing else, so the
 * graphs of several snapshots can be built at once. */
struct wait_graph wait_graph_build(struct arena *arena, const struct callgraph *graph, struct thread_snapshot *snapshot,
                                   const bool *unlockers, double *checks_left);

/* Copies each queue's waiter and holder into `arena`, and sets `snapshot` to NULL. The snapshot can then be freed. */
void wait_graph_detach(struct arena *arena, struct wait_graph *graph);

/* The queue in which this one's holder waits, or NULL. */
static inline struct wait_queue *wait_graph_next(const struct wait_queue *queue) {
    return queue->holder.thread ? queue->holder.thread->queue : NULL;
}

/* "observed", "profiled" or "inferred"; NULL for none. */
const char *wait_graph_source_name(enum edge_source source);
