#include "base/address_ranges.h"

static int compare_ranges(const void *left, const void *right) {
    const struct address_range *a = left;
    const struct address_range *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return COMPARE(b->value, a->value);
}

void address_ranges_sort(address_range_list *ranges) {
    vec_sort(ranges, compare_ranges);
}

const struct address_range *address_ranges_find(const address_range_list *ranges, uint64_t address) {
    size_t low = 0;
    size_t high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || address >= ranges->items[low - 1].limit)
        return NULL;
    return &ranges->items[low - 1];
}
