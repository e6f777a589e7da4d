/* Sums the weight of each call-graph edge over a profile's samples. A sample counts once for an edge, even if recursion
 * repeats the edge in its stack.
 *
 * This runs for every frame of every sample. So it is an inline hash table with linear probing, which keeps the sum in
 * the slot itself: an update is one memory access and no call. Using base/pair_interner.h instead makes `tree` 10%
 * slower. The hash is seeded, so input can't be made to collide. */
#pragma once

#include "model/profile.h"

struct edge_slot {
    uint32_t caller, callee; /* node ids from 1; 0 in an empty slot */
    int64_t weight;
    uint32_t last_sample; /* the number, from 1, of the last sample that added to it */
};

struct edge_weights {
    VEC(struct edge_slot) slots; /* in no defined order; the count is a power of two */
    size_t used;
    uint64_t multiplier;
    unsigned shift;
};

struct edge_weights *edge_weights_new(void);
void edge_weights_free(struct edge_weights *weights);
DEFINE_AUTO(edge_weights, edge_weights_free)

/* Adds an edge that is not in the table yet, and returns its slot. */
struct edge_slot *edge_weights_insert(struct edge_weights *weights, uint32_t caller, uint32_t callee);

/* Returns the edge's slot, or the empty one where it belongs. */
static inline struct edge_slot *edge_weights_probe(const struct edge_weights *weights, uint32_t caller,
                                                   uint32_t callee) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = ((uint64_t)caller << 32 | callee) * weights->multiplier;
    hash = (hash ^ hash >> 32) * golden_ratio;
    size_t at = (size_t)(hash >> weights->shift);
    for (;; at = (at + 1) & (weights->slots.count - 1)) {
        struct edge_slot *slot = &weights->slots.items[at];
        if ((slot->caller == caller && slot->callee == callee) || !slot->caller)
            return slot;
    }
}

static inline void edge_weights_add(struct edge_weights *weights, uint32_t caller, uint32_t callee, uint32_t sample,
                                    int64_t value) {
    struct edge_slot *slot = edge_weights_probe(weights, caller, callee);
    if (!slot->caller)
        slot = edge_weights_insert(weights, caller, callee);
    int64_t added = slot->last_sample == sample + 1 ? 0 : value;
    slot->weight = wrapping_add(slot->weight, added);
    slot->last_sample = sample + 1;
}
