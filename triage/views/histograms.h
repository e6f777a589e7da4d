/* Prometheus histograms among a list of series, as quantiles. */
#pragma once

#include "views/metrics.h"

struct histogram {
    const char *name; /* without _bucket and le */
    double count, p50, p90, p99;
};

typedef VEC(struct histogram) histogram_list;

/* Takes the buckets of whole histograms out of `metrics`. The quantiles are of what was counted between the first
 * reading and the last, or since the start where there is one reading. The caller frees the list. */
histogram_list histograms_take(struct arena *arena, const struct pool *pool, metric_list *metrics);

void histograms_print(const struct display *display, const histogram_list *histograms);
