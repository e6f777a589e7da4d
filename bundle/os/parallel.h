/* Loops and sorts that use every CPU. Each returns when all of its work is done. */
#pragma once

#include <stddef.h>

enum { PARALLEL_MAX_PARTS = 8 };

/* The items from `begin` up to `end`. The parts of one loop are numbered from 0, in the order of their items. */
struct parallel_part {
    size_t index, begin, end;
};

/* How many parts parallel_for makes: one for each CPU, but none of fewer than `min_part` items, and at least one. */
size_t parallel_part_count(size_t count, size_t min_part);

/* Splits `count` items into parts, and calls `work` for each on its own thread. The first runs on the caller's. The
 * number of parts depends on the machine, so the caller's result must not. */
void parallel_for(size_t count, size_t min_part, void (*work)(void *context, struct parallel_part part), void *context);

/* Like qsort. `compare` must be thread-safe. Equal items end up in any order, so they must give the same output. */
void parallel_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
