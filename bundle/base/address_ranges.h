/* Finds which of many address ranges holds an address. A zeroed set is empty: add to it, sort it, then search it. */
#pragma once

#include <stdint.h>

#include "base/vec.h"

struct address_range {
    uint64_t start, limit; /* `limit` is outside it */
    uint64_t value;
};

typedef VEC(struct address_range) address_range_list;

void address_ranges_sort(address_range_list *ranges);

/* Only the range that starts last at or before `address` is tried; of several, the one with the lowest value.
 * NULL if that does not hold it. */
const struct address_range *address_ranges_find(const address_range_list *ranges, uint64_t address);
