/* The `metrics` view: each series with its range, its rate and a sparkline. */
#pragma once

#include "parse/regex.h"
#include "views/display.h"
#include "views/select/time_range.h"

struct metric_row {
    const char *name; /* as Prometheus writes it: name{label="value"} */
    size_t name_length;
    struct series series; /* a shallow copy, with only the points in the time range */
};
typedef VEC(struct metric_row) metric_rows;

/* Returns the series whose name matches `regex`, or all if it is NULL, sorted by name. The caller frees the list. The
 * names live in `arena`. */
metric_rows metrics_view_find(struct arena *arena, const struct pool *pool, const struct series_set *set,
                              struct regex *regex, struct time_range range);

void metrics_view_print(const struct display *display, const char *target, const metric_rows *metrics);

/* Prints "target<TAB>series<TAB>time<TAB>value" for every point. */
void metrics_view_print_tsv(const struct display *display, const char *target, const metric_rows *metrics);
