#include "expr/trend.h"

#include <math.h>

#include "base/compare.h"
#include "base/vec.h"

/* Pairs grow with the square of the readings, so a long series is thinned to about this many. */
enum { MAX_READINGS = 64 };

double trend_median(struct numbers values) {
    if (values.count == 0)
        return NAN;
    AUTO_FREE double *sorted = xcalloc(values.count, sizeof *sorted);
    memcpy(sorted, values.items, values.count * sizeof *sorted);
    qsort(sorted, values.count, sizeof *sorted, compare_doubles);
    return (sorted[(values.count - 1) / 2] + sorted[values.count / 2]) / 2;
}

static double median_slope(const double *times, const double *values, size_t count) {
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
        rises += values.items[i] > values.items[i - 1];
        falls += values.items[i] < values.items[i - 1];
    }
    if (steps < 2)
        return trend;
    size_t late = steps - (steps + 2) / 3;
    trend.rate = median_slope(times, values.items, values.count);
    trend.growth = trend.rate * (times[steps] - times[0]);
    trend.rising = (double)rises / (double)steps;
    trend.falling = (double)falls / (double)steps;
    trend.recent =
        trend.rate == 0 ? 0 : median_slope(times + late, values.items + late, values.count - late) / trend.rate;
    return trend;
}

bool trend_is_growing(const struct trend *trend, const struct trend_thresholds *test) {
    bool climbs = trend->rising >= (trend->falling > 0 ? test->min_rising : test->min_leaping);
    return trend->rate > 0 && climbs && trend->recent >= test->min_recent &&
           trend->last >= test->min_of_peak * trend->max;
}

/* Whether every change in `a` is `ratio` times that in `b`, give or take what was passing at each moment. */
static bool follows(struct numbers a, struct numbers b, double ratio, const struct trend_thresholds *test) {
    double widest = 0;
    double furthest_apart = 0;
    for (size_t i = 1; i < a.count; i++) {
        widest = fmax(widest, fabs(a.items[i] - a.items[0]));
        furthest_apart = fmax(furthest_apart, fabs(a.items[i] - a.items[0] - ratio * (b.items[i] - b.items[0])));
    }
    return widest > 0 && furthest_apart <= test->step_error * widest + test->step_slack * ratio;
}

bool trend_in_step(struct numbers a, struct numbers b, const struct trend_thresholds *test) {
    if (a.count != b.count || a.count < 2)
        return false;
    double change_a = fabs(a.items[a.count - 1] - a.items[0]);
    double change_b = fabs(b.items[b.count - 1] - b.items[0]);
    double ratio = round(fmax(change_a, change_b) / fmin(change_a, change_b));
    if (follows(a, b, 1, test) || follows(b, a, 1, test))
        return true;
    return ratio <= test->max_step_ratio && (follows(a, b, ratio, test) || follows(b, a, ratio, test));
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

static size_t join_buckets(struct histogram_bucket *buckets, size_t count) {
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
    count = join_buckets(buckets, count);
    double wanted = quantile * buckets[count - 1].count;
    struct histogram_bucket below = {0, 0};
    for (size_t i = 0; wanted > 0 && i < count && isfinite(buckets[i].bound); below = buckets[i++])
        if (buckets[i].count >= wanted)
            return below.bound +
                   (buckets[i].bound - below.bound) * (wanted - below.count) / (buckets[i].count - below.count);
    return below.bound;
}
