/* Named, labelled numbers over time. A histogram or a summary is stored as in Prometheus's text format:
 * NAME_bucket with the label `le`, NAME with `quantile`, NAME_sum and NAME_count. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "model/pool.h"

enum series_type {
    SERIES_GAUGE,   /* a current value; also used when the type is unknown */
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
    bool relative; /* until series_set_merge, its times are offsets from its file's time */
    int64_t window;
    const char *file;         /* the first file that had it; borrowed */
    VEC(struct point) points; /* sorted by time and without duplicates, after series_set_finish */
};

struct series_set {
    VEC(struct series) all;
    struct pair_interner *index; /* by name and labels; built on demand */
};

/* Returns the series with that name and labels, adding it if it is new. The pointer is valid until the next call. */
struct series *series_set_get(struct series_set *set, string_id name, labels_id labels);

/* Frees the index. Call it after changing names or labels, or when no more series will be added. */
void series_set_drop_index(struct series_set *set);

/* Moves everything from `from` into `into`. Points with no time get `time`. */
void series_set_merge(struct series_set *into, struct series_set *from, int64_t time);

/* Sorts each series' points by time, and keeps only one point for each time. */
void series_set_finish(struct series_set *set);

/* go-metrics omits a counter from a window in which it did not change. This adds a zero to each window series at every
 * time at which another series with the same `window` has a point. Call it after series_set_finish. */
void series_set_fill_windows(struct series_set *set);

void series_set_free(struct series_set *set);

/* Computes the increase over all points, and the seconds that it took. For a counter that is its rise, allowing for
 * resets. For a gauge it is the last value minus the first. For windows it is their sum, and gaps between them do not
 * count as time. Returns false if there are too few points. */
bool series_increase(const struct series *series, double *increase, double *seconds);

/* Appends the series in Prometheus's notation, name{label="value"}, with the labels sorted. */
void series_add_name(struct buffer *out, const struct pool *pool, const struct series *series);
