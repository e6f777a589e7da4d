/* Named, labelled numbers over time. Histograms and summaries are the series that Prometheus writes for them:
 * NAME_bucket with the label `le`, NAME with `quantile`, NAME_sum and NAME_count. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "model/pool.h"

enum series_type {
    SERIES_GAUGE,   /* a level, and anything of unknown type */
    SERIES_COUNTER, /* a total since the process started */
    SERIES_WINDOW,  /* an amount within the `window` that starts at the point's time */
};

struct point {
    int64_t time;
    double value;
};

struct series {
    string_id name;
    labels_id labels;
    enum series_type type;
    int64_t window;
    bool relative;            /* its times count from its file's, until it is absorbed */
    const char *file;         /* the first in the bundle that had it; borrowed */
    VEC(struct point) points; /* by time, each time once, after series_set_finish */
};

struct series_set {
    VEC(struct series) all;
    struct interner *index;
};

/* The series with that name and labels, added if it is new. The address is good until the next call. */
struct series *series_set_get(struct series_set *set, string_id name, labels_id labels);

/* Moves all of `from` into `into`. Points with no time get `time`. */
void series_set_merge(struct series_set *into, struct series_set *from, int64_t time);

/* Puts points in order of time, and counts once a time that was seen twice. */
void series_set_finish(struct series_set *set);

/* A source leaves a counter out of a window in which it did not move. After series_set_finish, this gives each
 * window series a zero wherever another with the same `window` has a point and it has none. */
void series_set_fill_windows(struct series_set *set);

void series_set_free(struct series_set *set);

/* How much was added over the points, and over how many seconds: a counter's rise, allowing for resets, the sum
 * of the windows, or a gauge's last value less its first. Time between windows that were not captured does not count.
 * False where there are too few points to say. */
bool series_increase(const struct series *series, double *increase, double *seconds);

/* Appends the series as Prometheus writes it, name{label="value"}, with the labels in the order of the alphabet. */
void series_add_name(struct buffer *out, const struct pool *pool, const struct series *series);
