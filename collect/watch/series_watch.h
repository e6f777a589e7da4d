/* Follows one metric through a feed's answers: the series with that name and such labels, added together. */
#pragma once

#include "model/series.h"
#include "watch/time_series.h"

struct series_watch_bound {
    double bound, amount; /* a histogram's `le` and its count, or a summary's `quantile` and its value */
};
typedef VEC(struct series_watch_bound) series_watch_bounds;

/* Set the query, and zero the rest. */
struct series_watch {
    struct metric_query query;
    struct time_series track;
    series_watch_bounds buckets, buckets_before, quantiles;
};

/* Whether the answer has the metric, in any form. */
bool series_watch_finds(const struct series_watch *tap, const struct pool *pool, const struct series_set *series);

/* Takes a reading, or notes that there is none. The times are as a track's. */
void series_watch_take(struct series_watch *tap, const struct pool *pool, const struct series_set *series, double time,
                       double keep);

/* Of what a histogram counted between the last two readings, or as a summary states it; or NaN. */
double series_watch_quantile(const struct series_watch *tap, double quantile);

void series_watch_free(struct series_watch *tap);
