/* An interner for pairs of small ids, such as a caller and its callee. A look-up touches one slot and nothing else,
 * which matters in loops over every frame of a profile. */
#pragma once

#include "base/interner.h"

struct pairs;

struct pairs *pairs_new(void);
void pairs_free(struct pairs *pairs);
DEFINE_AUTO(pairs, pairs_free)

/* The pair's id. That of a new pair is the count before it. */
uint32_t pairs_add(struct pairs *pairs, uint32_t first, uint32_t second);

/* Adds the pair, and says whether it is new. */
bool pairs_is_new(struct pairs *pairs, uint32_t first, uint32_t second);

/* The pair's id, or INTERNER_ABSENT. */
uint32_t pairs_find(const struct pairs *pairs, uint32_t first, uint32_t second);
