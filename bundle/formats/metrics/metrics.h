/* The formats that give series. */
#pragma once

#include "formats/common/format.h"

/* Prometheus's text format, and OpenMetrics. */
extern const struct format prometheus_format;

/* What Consul, Vault and Nomad answer: one window, an array of them, or a stream. Names lose the host name that
 * gauges may hold. A counter is a SERIES_WINDOW of its Sum. A sample gives the windows NAME.count and NAME.sum, and
 * the gauges NAME.mean and NAME.max. Every point has the time at which its window starts. */
extern const struct format go_metrics_format;

/* Go's /debug/vars: a series for each number outside the arrays, as in "memstats.HeapAlloc", and the record. */
extern const struct format expvar_format;

struct metric {
    struct bytes name;
    labels_id labels;
    enum series_type type;
    int64_t window;
};

/* False if the point was left out, because its value is no finite number or the file has too many series. */
bool metrics_add_point(struct sink *sink, struct metric metric, struct point point);

/* `err`, or else an error if the file had too many series. */
struct error *metrics_finish(const struct sink *sink, struct error *err) MUST_USE;
