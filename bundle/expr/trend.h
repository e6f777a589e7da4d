/* Robust statistics for short, noisy time series, and quantiles of histograms. */
#pragma once

#include "expr/value.h"

/* A field is NaN if there are too few readings for it. Those from `rate` on need three. */
struct trend {
    double first, last, min, max, median;
    double rate;            /* per second: the Theil–Sen slope, which is robust to outliers */
    double growth;          /* that rate times the time span */
    double rising, falling; /* the shares of the steps that go up, and down */
    double recent;          /* the rate over the last third, as a share of `rate`: near 0 once it has levelled off */
};

/* `times` are in seconds, in ascending order. */
struct trend trend_of(const double *times, struct numbers values);

double trend_median(struct numbers values);

/* The thresholds for trend_is_growing and trend_in_step. rules/weights.yaml explains each. */
struct trend_thresholds {
    double min_rising, min_leaping, min_recent, min_of_peak;
    double step_error, step_slack, max_step_ratio;
};

/* Whether most steps go up, the series has not levelled off, and it ends near its peak. */
bool trend_is_growing(const struct trend *trend, const struct trend_thresholds *thresholds);

/* Whether two series of counts rise and fall together, one to one or in a small integer ratio. */
bool trend_in_step(struct numbers a, struct numbers b, const struct trend_thresholds *thresholds);

/* The index of the first value that has risen by `share` of the greatest rise over values[0]. NaN if none rises. */
double trend_onset(struct numbers values, double share);

struct histogram_bucket {
    double bound, count; /* the count is cumulative: it includes all lower buckets */
};

/* A quantile, with linear interpolation inside a bucket as in PromQL's histogram_quantile. It is NaN without buckets.
 * The buckets are sorted in place, and those with the same bound are merged. */
double trend_quantile(struct histogram_bucket *buckets, size_t count, double quantile);
