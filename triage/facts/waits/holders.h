/* Finds the holder of each queue in a wait graph.
 *
 * If the runtime does not name it, the candidates are the threads with a frame in the waiter's package, the threads
 * that were passed the lock's object, and the waiter's parent and children. Each such frame has features, such as
 * "others wait on an earlier line of this function" or "its receiver is another object". Its score is the sum of each
 * feature times its weight in rules/weights.yaml. The best candidate wins if it reaches `min_holder_score`.
 *
 * A waiter can hold its own lock only in a frame above the one that waits. So a cache that takes a read lock on line
 * 20 and the write lock on line 26 is not a deadlock, but a method that calls another which locks again is. */
#pragma once

#include "facts/waits/wait_graph.h"

void holders_find(const struct callgraph *callgraph, struct wait_graph *graph, const bool *unlockers,
                  double *checks_left);

/* The first argument of the frame at `depth`. Returns 0 if the dump lacks it, or marks it as possibly stale. */
uint64_t holders_receiver(const struct snapshot_thread *thread, size_t depth);

/* Whether `address` may be a field of `object`, which may be 0. */
static inline bool holders_object_contains(const struct weights *weights, uint64_t object, uint64_t address) {
    return object && address >= object && (double)(address - object) < weights->max_object_bytes;
}
