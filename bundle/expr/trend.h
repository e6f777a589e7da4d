/* How a few noisy readings move. */
#pragma once

#include "expr/value.h"

/* What takes more readings than there are is NaN. */
struct trend {
    double first, last, min, max, median;
    double rate;            /* per second: the Theil–Sen slope, which one odd reading can't sway */
    double growth;          /* that rate, over the whole span */
    double rising, falling; /* the shares of the steps that go up, and down */
    double recent;          /* the rate over the last third, as a share of `rate`: near 0 once it has levelled off */
};

/* `times` are in seconds, and rise. */
struct trend trend_of(const double *times, struct numbers values);

double trend_median(struct numbers values);

/* What counts as growing, and as in step. rules/weights.yaml explains each. */
struct trend_thresholds {
    double min_rising, min_leaping, min_recent, min_of_peak;
    double step_error, step_slack, max_step_ratio;
};

/* Whether most steps go up, it has not levelled off, and it ends near its peak. */
bool trend_is_growing(const struct trend *trend, const struct trend_thresholds *test);

/* Whether two lists of counts rise and fall together, one to one or in a small whole ratio. */
bool trend_in_step(struct numbers a, struct numbers b, const struct trend_thresholds *test);

/* The position of the first value that is `share` of the way from the first to the highest; NaN if none is higher. */
double trend_onset(struct numbers values, double share);

struct histogram_bucket {
    double bound, count; /* the count includes all lower buckets */
};

/* A histogram's quantile, interpolated within a bucket as PromQL does; NaN without buckets. Those with the same bound
 * are added together, in place. */
double trend_quantile(struct histogram_bucket *buckets, size_t count, double quantile);
