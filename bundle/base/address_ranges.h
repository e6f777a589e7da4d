/* Binary search for the range that contains an address. Push the ranges onto a list, sort it, then search it. */
#pragma once

#include <stdint.h>

#include "base/vec.h"

struct address_range {
    uint64_t start, limit; /* `limit` is exclusive */
    uint64_t value;
};

typedef VEC(struct address_range) address_range_list;

void address_ranges_sort(address_range_list *ranges);

/* Returns the range that contains `address`, or NULL. Where ranges overlap, only the one that starts last at or before
 * the address is considered. Among ranges with the same start, that is the one with the lowest value. */
const struct address_range *address_ranges_find(const address_range_list *ranges, uint64_t address);
