/* Follows one metric through a feed's answers: the series with that name and such labels, added together. */
#pragma once

#include "model/series.h"
#include "watch/track.h"

struct tap_bound {
    double bound, amount; /* a histogram's `le` and its count, or a summary's `quantile` and its value */
};
typedef VEC(struct tap_bound) tap_bounds;

/* Set the query, and zero the rest. */
struct tap {
    struct metric_query query;
    struct track track;
    tap_bounds buckets, buckets_before, quantiles;
};

/* Whether the answer has the metric, in any form. */
bool tap_finds(const struct tap *tap, const struct pool *pool, const struct series_set *series);

/* Takes a reading, or notes that there is none. The times are as a track's. */
void tap_take(struct tap *tap, const struct pool *pool, const struct series_set *series, double time, double keep);

/* Of what a histogram counted between the last two readings, or as a summary states it; or NaN. */
double tap_quantile(const struct tap *tap, double quantile);

void tap_free(struct tap *tap);
