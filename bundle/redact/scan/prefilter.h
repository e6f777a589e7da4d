/* A Bloom filter with one hash function. It rules out most words before a table is searched. The caller computes the
 * hash. A zeroed filter is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PREFILTER_BITS = 1 << 14 };

struct prefilter {
    uint8_t bits[PREFILTER_BITS / 8];
};

static inline void prefilter_add(struct prefilter *filter, size_t hash) {
    size_t bit = hash % PREFILTER_BITS;
    filter->bits[bit / 8] |= (uint8_t)(1 << (bit % 8));
}

static inline bool prefilter_has(const struct prefilter *filter, size_t hash) {
    size_t bit = hash % PREFILTER_BITS;
    return filter->bits[bit / 8] & (1 << (bit % 8));
}
