/* Numbers over time as a row of bars: ▁▂▄▆█. */
#pragma once

#include <stddef.h>

enum { SPARKLINE_MAX_WIDTH = 40 };

/* It is returned by value, so `sparkline_of(...).text` can be used as an argument. */
struct sparkline {
    char text[SPARKLINE_MAX_WIDTH * 3 + 1];
};

/* Draws a bar for each value. With more than `width` values, each bar is the maximum of a group. The scale covers the
 * values' range, but at least a quarter of their magnitude, so that jitter looks flat. NaN and infinity are spaces. */
struct sparkline sparkline_of(const double *values, size_t count, size_t width);
