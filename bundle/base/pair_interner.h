/* An interner for pairs of 32-bit ids, such as a caller and its callee. Keys are stored in the slots, so a lookup costs
 * one cache miss where base/interner.h takes three. That matters in loops over every frame of a profile. */
#pragma once

#include "base/interner.h"

struct id_pair {
    uint32_t first, second;
};

struct pair_interner;

struct pair_interner *pair_interner_new(void);
void pair_interner_free(struct pair_interner *pairs);
DEFINE_AUTO(pair_interner, pair_interner_free)

/* Returns the pair's id. A new pair gets the next id. */
uint32_t pair_interner_add(struct pair_interner *pairs, uint32_t first, uint32_t second);

/* Adds the pair, and returns whether it was new. */
bool pair_interner_add_new(struct pair_interner *pairs, uint32_t first, uint32_t second);

/* Adds `count` pairs in order, and fills `ids`. In a large table, this is faster than adding them one by one. */
void pair_interner_add_all(struct pair_interner *pairs, const struct id_pair *keys, size_t count, uint32_t *ids);
