#include "watch/time_series.h"

#include <math.h>

#include "expr/trend.h"

enum { MAX_READINGS = 1000, FEWEST_FOR_USUAL = 5 };

static void forget_before(struct time_series *track, double time) {
    size_t old = 0;
    while (track->times.items[old] < time)
        old++;
    track->values.count = track->times.count -= old;
    memmove(track->times.items, track->times.items + old, track->times.count * sizeof(double));
    memmove(track->values.items, track->values.items + old, track->values.count * sizeof(double));
}

void time_series_add(struct time_series *track, double time, double value, bool is_total, double keep) {
    size_t count = track->times.count;
    if (!(track->fresh = isfinite(value)))
        return;
    double before = count ? *vec_last(&track->values) : value;
    track->increase = is_total && value < before ? value : value - before;
    track->seconds = count ? time - *vec_last(&track->times) : 0;
    if (count > 1 && track->times.items[count - 1] - track->times.items[count - 2] < keep / MAX_READINGS)
        track->values.count = --track->times.count;
    vec_push(&track->times, time);
    vec_push(&track->values, value);
    forget_before(track, time - keep);
}

void time_series_free(struct time_series *track) {
    vec_free(&track->times);
    vec_free(&track->values);
}

double time_series_latest(const struct time_series *track) {
    return track->fresh ? *vec_last(&track->values) : NAN;
}

double time_series_usual(const struct time_series *track, double time) {
    size_t all = track->times.count - track->fresh, count = all;
    while (count && track->times.items[count - 1] >= time)
        count--;
    count = count < FEWEST_FOR_USUAL ? all : count;
    return count < FEWEST_FOR_USUAL ? NAN : trend_median((struct numbers){track->values.items, count});
}

double time_series_earliest(const struct time_series *track) {
    return track->values.count ? track->values.items[0] : NAN;
}

struct metric_reading time_series_reading(const struct time_series *track) {
    return (struct metric_reading){.missing = track->fresh ? NULL : "there is no reading",
                                   .times = track->times.items,
                                   .values = {track->values.items, track->values.count},
                                   .increase = track->seconds > 0 ? track->increase : NAN,
                                   .seconds = track->seconds > 0 ? track->seconds : NAN};
}
