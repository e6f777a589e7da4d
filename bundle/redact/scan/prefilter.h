/* A small set of hashed keys that rules out most words before a table is searched. Zero it to start. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PREFILTER_BITS = 1 << 14 };

struct prefilter {
    uint8_t bits[PREFILTER_BITS / 8];
};

static inline void prefilter_add(struct prefilter *filter, size_t key) {
    filter->bits[key % PREFILTER_BITS / 8] |= (uint8_t)(1 << key % 8);
}

static inline bool prefilter_has(const struct prefilter *filter, size_t key) {
    return filter->bits[key % PREFILTER_BITS / 8] >> key % 8 & 1;
}
