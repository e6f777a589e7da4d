/* An interner for pairs of small ids, such as a caller and its callee. A look-up touches one slot and nothing else,
 * which matters in loops over every frame of a profile. */
#pragma once

#include "base/interner.h"

struct pair_interner;

struct pair_interner *pair_interner_new(void);
void pair_interner_free(struct pair_interner *pairs);
DEFINE_AUTO(pair_interner, pair_interner_free)

/* The pair's id. That of a new pair is the count before it. */
uint32_t pair_interner_add(struct pair_interner *pairs, uint32_t first, uint32_t second);

/* Adds the pair, and says whether it is new. */
bool pair_interner_add_new(struct pair_interner *pairs, uint32_t first, uint32_t second);

/* The pair's id, or INTERNER_NOT_FOUND. */
uint32_t pair_interner_find(const struct pair_interner *pairs, uint32_t first, uint32_t second);
