/* One number's readings over the last minutes. Times are seconds on the loop's clock. A zeroed track is empty. */
#pragma once

#include "base/vec.h"
#include "expr/expr.h"

struct track {
    VEC(double) times, values;
    bool fresh;               /* the latest try gave a reading */
    double increase, seconds; /* since the reading before; no seconds where there was none */
};

/* Forgets what is more than `keep` seconds older, and thins out the rest, so that a track's size has a bound.
 * NaN is no reading. A total that has fallen was reset. */
void track_add(struct track *track, double time, double value, bool is_total, double keep);

void track_free(struct track *track);

/* Each is NaN where it is unknown. `usual` takes a few readings. It is the median of those before `time`, or once
 * they are forgotten, of all but the latest. */
double track_latest(const struct track *track);
double track_usual(const struct track *track, double time);
double track_earliest(const struct track *track);

/* It borrows the track. */
struct metric_reading track_reading(const struct track *track);
