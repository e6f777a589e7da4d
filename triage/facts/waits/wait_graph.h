/* Who waits for whom in one snapshot, for every runtime.
 *
 * Threads that wait for one thing form a queue. A lock is known by its address where the dump gives one, and else by
 * the object or the type whose method asks for it. Each queue has at most one holder, which may wait in a queue in its
 * turn, so following holders either ends or goes round a cycle. A cycle is a deadlock:
 *
 *     Post ─waits─▶ Audit's lock ─held by─▶ Scan ─waits─▶ Ledger's lock ─held by─▶ Post
 *
 * A holder is *observed* where the runtime names it, as a JVM's dump and a pthread mutex do. Go names none, so
 * holders.h scores the candidates. The edge is then *profiled* if the mutex profile saw that function unlock, and else
 * *inferred*. A cycle is as sure as its weakest edge. */
#pragma once

#include "facts/waits/thread_snapshot.h"

enum edge_source { EDGE_NONE, EDGE_INFERRED, EDGE_PROFILED, EDGE_OBSERVED };

struct queue_holder {
    const struct snapshot_thread *thread; /* NULL: none was found */
    function_id function;                 /* in which it is taken to hold what the queue waits for */
    enum edge_source source;
    double score;
    double features[HOLDER_FEATURE_COUNT];
};

struct wait_queue {
    const struct snapshot_thread *waiter; /* the one that has waited longest */
    double count;
    uint64_t address; /* of the lock; or 0 */
    uint64_t object;  /* the receiver of the method that waits, if the lock may be a part of it; or 0 */
    bool has_writer;  /* one waits to write, so there may be many readers in the lock */

    struct queue_holder holder;
    bool holder_gone;   /* the runtime names a thread that no longer exists */
    bool could_be_held; /* false only if no thread in the snapshot could be the holder */
    bool unsearched;    /* `max_holder_checks` was used up before its turn */

    size_t cycle; /* how many queues its cycle has; 0 if it is in none */
    enum edge_source cycle_source;
    bool cycle_of_locks;
};

struct wait_graph {
    const struct thread_snapshot *snapshot;
    struct wait_queue *queues;
    size_t count;
};

/* It lives in `arena`, and sets each thread's `queue`. `unlockers` says, by function, which were seen to unlock.
 * `checks_left` is the budget of candidates that the snapshots share. */
struct wait_graph wait_graph_build(struct arena *arena, const struct callgraph *graph, struct thread_snapshot *snapshot,
                                   const bool *unlockers, double *checks_left);

/* The queue in which this one's holder waits; or NULL. */
static inline struct wait_queue *wait_graph_next(const struct wait_queue *queue) {
    return queue->holder.thread ? queue->holder.thread->queue : NULL;
}

/* "observed", "profiled" or "inferred"; NULL for none. */
const char *wait_graph_source_name(enum edge_source source);
