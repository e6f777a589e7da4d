#include "base/address_ranges.h"

static int by_start_then_falling_value(const void *left, const void *right) {
    const struct address_range *a = left;
    const struct address_range *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->value, a->value);
}

void address_ranges_sort(address_range_list *ranges) {
    vec_sort(ranges, by_start_then_falling_value);
}

const struct address_range *address_ranges_find(const address_range_list *ranges, uint64_t address) {
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < ranges->items[low - 1].limit ? &ranges->items[low - 1] : NULL;
}
