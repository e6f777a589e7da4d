/* One number's readings over the last minutes. Times are seconds on the loop's clock. A zeroed track is empty. */
#pragma once

#include "base/vec.h"
#include "expr/expr.h"

struct time_series {
    VEC(double) times, values;
    bool fresh;               /* the latest try gave a reading */
    double increase, seconds; /* since the reading before; no seconds where there was none */
};

/* Forgets what is more than `keep` seconds older, and thins out the rest, so that a track's size has a bound.
 * NaN is no reading. A total that has fallen was reset. */
void time_series_add(struct time_series *track, double time, double value, bool is_total, double keep);

void time_series_free(struct time_series *track);

/* Each is NaN where it is unknown. `usual` takes a few readings. It is the median of those before `time`, or once
 * they are forgotten, of all but the latest. */
double time_series_latest(const struct time_series *track);
double time_series_usual(const struct time_series *track, double time);
double time_series_earliest(const struct time_series *track);

/* It borrows the track. */
struct metric_reading time_series_reading(const struct time_series *track);
