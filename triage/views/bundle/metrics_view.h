/* Series by name, with their range and shape. */
#pragma once

#include "parse/regex.h"
#include "views/display.h"
#include "views/select/time_range.h"

struct metric_row {
    const char *name;     /* as Prometheus writes it: name{label="value"} */
    struct series series; /* a copy, whose points are borrowed and lie in the period */
};
typedef VEC(struct metric_row) metric_rows;

/* Those whose name `regex` matches, or all for NULL, by name. The caller frees the list; the names are in `arena`. */
metric_rows metrics_view_find(struct arena *arena, const struct pool *pool, const struct series_set *set,
                              struct regex *regex, struct time_range period);

void metrics_view_print(const struct display *display, const char *target, const metric_rows *metrics);

/* "target<TAB>series<TAB>time<TAB>value" for every point. */
void metrics_view_print_tsv(const struct display *display, const char *target, const metric_rows *metrics);
