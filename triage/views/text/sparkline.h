/* Numbers over time as a row of bars: ▁▂▄▆█. */
#pragma once

#include <stddef.h>

enum { SPARKLINE_MAX_WIDTH = 40 };

/* Returned by value, so `sparkline_of(...).text` can stand among a call's arguments. */
struct sparkline {
    char text[SPARKLINE_MAX_WIDTH * 3 + 1];
};

/* A bar for each value, or for the largest of each run where there are more than `width`. The bars span the values'
 * own range, but at least a quarter of their size, so that jitter looks flat. What is not finite is a space. */
struct sparkline sparkline_of(const double *values, size_t count, size_t width);
