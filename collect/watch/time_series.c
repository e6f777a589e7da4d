#include "watch/time_series.h"

#include <math.h>

#include "expr/trend.h"

enum { MAX_READINGS = 1000, MIN_READINGS_FOR_USUAL = 5 };

static void set_count(struct time_series *series, size_t count) {
    series->times.count = count;
    series->values.count = count;
}

/* The latest reading must not be before `time`. */
static void remove_before(struct time_series *series, double time) {
    size_t removed = 0;
    while (series->times.items[removed] < time)
        removed++;
    size_t count = series->times.count - removed;
    memmove(series->times.items, series->times.items + removed, count * sizeof(double));
    memmove(series->values.items, series->values.items + removed, count * sizeof(double));
    set_count(series, count);
}

void time_series_add(struct time_series *series, double time, double value, bool is_counter, double keep) {
    series->is_current = isfinite(value);
    if (!series->is_current)
        return;
    size_t count = series->times.count;
    series->increase = 0;
    series->seconds = 0;
    if (count > 0) {
        double previous = *vec_last(&series->values);
        bool was_reset = is_counter && value < previous;
        series->increase = was_reset ? value : value - previous;
        series->seconds = time - *vec_last(&series->times);
    }
    /* Downsampling: the previous reading is replaced if it is too close to the one before it. */
    if (count > 1 && series->times.items[count - 1] - series->times.items[count - 2] < keep / MAX_READINGS)
        set_count(series, count - 1);
    vec_push(&series->times, time);
    vec_push(&series->values, value);
    remove_before(series, time - keep);
}

void time_series_free(struct time_series *series) {
    vec_free(&series->times);
    vec_free(&series->values);
}

double time_series_latest(const struct time_series *series) {
    return series->is_current ? *vec_last(&series->values) : NAN;
}

double time_series_earliest(const struct time_series *series) {
    return series->values.count ? series->values.items[0] : NAN;
}

double time_series_usual(const struct time_series *series, double time) {
    size_t past_count = series->times.count;
    if (series->is_current)
        past_count--;
    size_t count = past_count;
    while (count > 0 && series->times.items[count - 1] >= time)
        count--;
    if (count < MIN_READINGS_FOR_USUAL)
        count = past_count;
    if (count < MIN_READINGS_FOR_USUAL)
        return NAN;
    return trend_median((struct numbers){series->values.items, count});
}

struct metric_reading time_series_reading(const struct time_series *series) {
    struct metric_reading reading = {
        .times = series->times.items,
        .values = {series->values.items, series->values.count},
        .increase = NAN,
        .seconds = NAN,
    };
    if (!series->is_current)
        reading.missing = "there is no reading";
    if (series->seconds > 0) {
        reading.increase = series->increase;
        reading.seconds = series->seconds;
    }
    return reading;
}
