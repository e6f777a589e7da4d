#include "expr/trend.h"

#include <math.h>

#include "base/compare.h"
#include "base/vec.h"

/* Theil–Sen takes quadratic time, so a long series is downsampled to about this many readings. */
enum { MAX_READINGS = 64 };

double trend_median(struct numbers values) {
    if (values.count == 0)
        return NAN;
    AUTO_FREE double *sorted = xcalloc(values.count, sizeof *sorted);
    memcpy(sorted, values.items, values.count * sizeof *sorted);
    qsort(sorted, values.count, sizeof *sorted, compare_doubles);
    return (sorted[(values.count - 1) / 2] + sorted[values.count / 2]) / 2;
}

/* The Theil–Sen estimator: the median of the slopes between all pairs of readings. */
static double theil_sen_slope(const double *times, const double *values, size_t count) {
    size_t stride = 1 + count / MAX_READINGS;
    AUTO_VEC(double) slopes = {0};
    for (size_t i = 0; i < count; i += stride)
        for (size_t j = i + stride; j < count; j += stride)
            if (times[j] > times[i])
                vec_push(&slopes, (values[j] - values[i]) / (times[j] - times[i]));
    return trend_median((struct numbers){slopes.items, slopes.count});
}

struct trend trend_of(const double *times, struct numbers values) {
    struct trend trend = {NAN, NAN, NAN, NAN, trend_median(values), NAN, NAN, NAN, NAN, NAN};
    if (values.count == 0)
        return trend;
    size_t steps = values.count - 1;
    size_t rises = 0;
    size_t falls = 0;
    trend.first = trend.min = trend.max = values.items[0];
    trend.last = values.items[steps];
    for (size_t i = 1; i <= steps; i++) {
        trend.min = fmin(trend.min, values.items[i]);
        trend.max = fmax(trend.max, values.items[i]);
        if (values.items[i] > values.items[i - 1])
            rises++;
        else if (values.items[i] < values.items[i - 1])
            falls++;
    }
    if (steps < 2)
        return trend;
    trend.rate = theil_sen_slope(times, values.items, values.count);
    trend.growth = trend.rate * (times[steps] - times[0]);
    trend.rising = (double)rises / (double)steps;
    trend.falling = (double)falls / (double)steps;
    trend.recent = 0;
    if (trend.rate != 0) {
        size_t start = steps - (steps + 2) / 3; /* of the last third */
        trend.recent = theil_sen_slope(times + start, values.items + start, values.count - start) / trend.rate;
    }
    return trend;
}

bool trend_is_growing(const struct trend *trend, const struct trend_thresholds *thresholds) {
    /* A series that never falls needs fewer rising steps. */
    double min_rising = trend->falling > 0 ? thresholds->min_rising : thresholds->min_leaping;
    return trend->rate > 0 && trend->rising >= min_rising && trend->recent >= thresholds->min_recent &&
           trend->last >= thresholds->min_of_peak * trend->max;
}

/* Whether each change of `a` since its start is `ratio` times that of `b`, within a relative and an absolute tolerance.
 */
static bool follows(struct numbers a, struct numbers b, double ratio, const struct trend_thresholds *thresholds) {
    double max_change = 0;
    double max_error = 0;
    for (size_t i = 1; i < a.count; i++) {
        max_change = fmax(max_change, fabs(a.items[i] - a.items[0]));
        max_error = fmax(max_error, fabs(a.items[i] - a.items[0] - ratio * (b.items[i] - b.items[0])));
    }
    return max_change > 0 && max_error <= thresholds->step_error * max_change + thresholds->step_slack * ratio;
}

bool trend_in_step(struct numbers a, struct numbers b, const struct trend_thresholds *thresholds) {
    if (a.count != b.count || a.count < 2)
        return false;
    double change_a = fabs(a.items[a.count - 1] - a.items[0]);
    double change_b = fabs(b.items[b.count - 1] - b.items[0]);
    double ratio = round(fmax(change_a, change_b) / fmin(change_a, change_b));
    if (follows(a, b, 1, thresholds) || follows(b, a, 1, thresholds))
        return true;
    return ratio <= thresholds->max_step_ratio &&
           (follows(a, b, ratio, thresholds) || follows(b, a, ratio, thresholds));
}

double trend_onset(struct numbers values, double share) {
    double rise = 0;
    for (size_t i = 1; i < values.count; i++)
        rise = fmax(rise, values.items[i] - values.items[0]);
    for (size_t i = 1; rise > 0 && i < values.count; i++)
        if (values.items[i] - values.items[0] >= share * rise)
            return (double)i;
    return NAN;
}

static int by_bound(const void *left, const void *right) {
    return COMPARE(((const struct histogram_bucket *)left)->bound, ((const struct histogram_bucket *)right)->bound);
}

static size_t merge_buckets(struct histogram_bucket *buckets, size_t count) {
    qsort(buckets, count, sizeof *buckets, by_bound);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (buckets[i].bound == buckets[kept - 1].bound)
            buckets[kept - 1].count += buckets[i].count;
        else
            buckets[kept++] = buckets[i];
    }
    return kept;
}

double trend_quantile(struct histogram_bucket *buckets, size_t count, double quantile) {
    if (count == 0)
        return NAN;
    count = merge_buckets(buckets, count);
    double rank = quantile * buckets[count - 1].count;
    struct histogram_bucket below = {0, 0};
    for (size_t i = 0; rank > 0 && i < count && isfinite(buckets[i].bound); i++) {
        if (buckets[i].count >= rank)
            return below.bound +
                   (buckets[i].bound - below.bound) * (rank - below.count) / (buckets[i].count - below.count);
        below = buckets[i];
    }
    return below.bound; /* the quantile is in the infinite bucket, or the histogram is empty */
}
