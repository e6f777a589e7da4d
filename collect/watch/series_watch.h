/* Follows one metric from scrape to scrape. Its value is the sum of the series that match its name and labels. */
#pragma once

#include "model/series.h"
#include "watch/time_series.h"

/* A histogram's `le` and its count, or a summary's `quantile` and its value. */
struct series_watch_bound {
    double bound, value;
};
typedef VEC(struct series_watch_bound) series_watch_bounds;

/* Set the query, and zero the rest. */
struct series_watch {
    struct metric_query query;
    struct time_series history;
    series_watch_bounds buckets, previous_buckets, quantiles;
};

/* Whether a scrape has the metric, as plain series or as a histogram. */
bool series_watch_is_present(const struct series_watch *watch, const struct pool *pool, const struct series_set *set);

/* Records a scrape's value, or that it has none. `time` and `keep` are as for time_series_add. */
void series_watch_update(struct series_watch *watch, const struct pool *pool, const struct series_set *set, double time,
                         double keep);

/* The quantile of what a histogram counted between the last two scrapes, or the one that a summary reports; or NaN. */
double series_watch_quantile(const struct series_watch *watch, double quantile);

void series_watch_free(struct series_watch *watch);
