/* The readers of metrics, one file each, and the function through which they add points to the sink's series. */
#pragma once

#include "formats/common/format.h"

/* Prometheus's text format, and OpenMetrics: a line of `name{label="value"} VALUE [TIME]` for each sample. */
extern const struct format prometheus_format;

/* The JSON that Consul, Vault and Nomad serve: one aggregation window, an array of windows, or a stream of them.
 * The host name is removed from the names of gauges. A counter becomes a SERIES_WINDOW of its Sum. A sample becomes the
 * windows NAME.count and NAME.sum, and the gauges NAME.mean and NAME.max. A point's time is the start of its window. */
extern const struct format go_metrics_format;

/* Go's /debug/vars. Each number outside an array becomes a series, such as "memstats.HeapAlloc". The whole document is
 * also kept as a record. */
extern const struct format expvar_format;

struct metric {
    struct bytes name;
    labels_id labels;
    enum series_type type;
    int64_t window;
};

/* Returns false if the point was dropped, because its value is not finite or the file has too many series. */
bool metrics_add_point(struct sink *sink, struct metric metric, struct point point);

/* Returns `err` if it is set, or else an error if the file had too many series. */
struct error *metrics_finish(const struct sink *sink, struct error *err) MUST_USE;
