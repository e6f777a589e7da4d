#include "views/profile/edge_weights.h"

#include "base/interner.h"

enum { INITIAL_BITS = 8 };

struct edge_weights *edge_weights_new(void) {
    struct edge_weights *weights = xcalloc(1, sizeof *weights);
    vec_extend(&weights->slots, 1 << INITIAL_BITS);
    weights->multiplier = interner_seed(weights) | 1;
    weights->shift = 64 - INITIAL_BITS;
    return weights;
}

void edge_weights_free(struct edge_weights *weights) {
    vec_free(&weights->slots);
    free(weights);
}

static void grow(struct edge_weights *weights) {
    AUTO_FREE struct edge_slot *old = weights->slots.items;
    size_t old_count = weights->slots.count;
    memset(&weights->slots, 0, sizeof weights->slots);
    vec_extend(&weights->slots, old_count * 2);
    weights->shift--;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].caller)
            *edge_weights_probe(weights, old[i].caller, old[i].callee) = old[i];
}

struct edge_slot *edge_weights_insert(struct edge_weights *weights, uint32_t caller, uint32_t callee) {
    weights->used++;
    if (weights->used > weights->slots.count / 2)
        grow(weights);
    struct edge_slot *slot = edge_weights_probe(weights, caller, callee);
    *slot = (struct edge_slot){.caller = caller, .callee = callee};
    return slot;
}
