/* One metric's readings over the last minutes. Times are in seconds on the loop's clock. A zeroed one is empty. */
#pragma once

#include "base/vec.h"
#include "expr/expr.h"

struct time_series {
    VEC(double) times, values;
    bool is_current;          /* the latest attempt gave a reading */
    double increase, seconds; /* since the previous reading; `seconds` is 0 if there was none */
};

/* Adds a reading; NaN means that there is none. It drops the readings that are more than `keep` seconds older, and
 * downsamples the rest, so the size is bounded. A counter that has decreased is taken to have been reset. */
void time_series_add(struct time_series *series, double time, double value, bool is_counter, double keep);

void time_series_free(struct time_series *series);

/* Each returns NaN if the value is unknown. */
double time_series_latest(const struct time_series *series);
double time_series_earliest(const struct time_series *series);

/* The median of the readings before `time`. If too few of those are left, it is the median of all but the latest. */
double time_series_usual(const struct time_series *series, double time);

/* The result borrows from `series`. */
struct metric_reading time_series_reading(const struct time_series *series);
