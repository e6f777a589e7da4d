/* An interner for pairs of 32-bit ids, such as a caller and its callee. Keys are stored in the slots, so a lookup costs
 * one cache miss where base/interner.h takes three. That matters in loops over every frame of a profile. */
#pragma once

#include "base/interner.h"

struct pair_interner;

struct pair_interner *pair_interner_new(void);
void pair_interner_free(struct pair_interner *pairs);
DEFINE_AUTO(pair_interner, pair_interner_free)

/* Returns the pair's id. A new pair gets the next id. */
uint32_t pair_interner_add(struct pair_interner *pairs, uint32_t first, uint32_t second);

/* Adds the pair, and returns whether it was new. */
bool pair_interner_add_new(struct pair_interner *pairs, uint32_t first, uint32_t second);

/* Returns the pair's id, or INTERNER_NOT_FOUND. */
uint32_t pair_interner_find(const struct pair_interner *pairs, uint32_t first, uint32_t second);
