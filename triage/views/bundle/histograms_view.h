/* Finds the Prometheus histograms in a list of series, and prints their quantiles. */
#pragma once

#include "views/bundle/metrics_view.h"

struct histogram_row {
    const char *name; /* without the suffix "_bucket" and the label "le" */
    double count, p50, p90, p99;
};

typedef VEC(struct histogram_row) histogram_rows;

/* Removes the buckets of complete histograms from `metrics`. The quantiles cover the observations between the first
 * point and the last, or since the process started if there is only one point. The caller frees the list. */
histogram_rows histograms_view_extract(struct arena *arena, const struct pool *pool, metric_rows *metrics);

void histograms_view_print(const struct display *display, const histogram_rows *histograms);
