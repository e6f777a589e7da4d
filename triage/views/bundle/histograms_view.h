/* Prometheus histograms among a list of series, as quantiles. */
#pragma once

#include "views/bundle/metrics_view.h"

struct histogram_row {
    const char *name; /* without _bucket and le */
    double count, p50, p90, p99;
};

typedef VEC(struct histogram_row) histogram_rows;

/* Takes the buckets of whole histograms out of `metrics`. The quantiles are of what was counted between the first
 * reading and the last, or since the start where there is one reading. The caller frees the list. */
histogram_rows histograms_view_extract(struct arena *arena, const struct pool *pool, metric_rows *metrics);

void histograms_view_print(const struct display *display, const histogram_rows *histograms);
