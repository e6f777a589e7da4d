/* How a few noisy readings move. */
#pragma once

#include "expr/value.h"

/* What takes more readings than there are is NaN. */
struct trend {
    double first, last, least, most, median;
    double rate;   /* per second: the median of the slopes between all pairs, which one odd reading can't sway */
    double growth; /* that rate, over the whole span */
    double rising, falling; /* the shares of the steps that go up, and down */
    double recent;          /* the rate over the last third, as a share of `rate`: near 0 once it has levelled off */
};

/* `times` are in seconds, and rise. */
struct trend trend_of(const double *times, struct numbers values);

double trend_median(struct numbers values);

/* Whether two lists of counts rise and fall together, one to one, two or three. */
bool trend_in_step(struct numbers a, struct numbers b);

struct trend_bucket {
    double bound, count; /* the count includes all lower buckets */
};

/* A histogram's quantile, interpolated within a bucket as PromQL does; NaN without buckets. Those with the same bound
 * are added together, in place. */
double trend_quantile(struct trend_bucket *buckets, size_t count, double quantile);
