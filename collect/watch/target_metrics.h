/* The metrics of one target that the conditions need, with their recent history. Each is read in the cheapest way: from
 * /proc if the target runs on this machine, and otherwise from the first of its endpoints that has it. */
#pragma once

#include "core/target.h"
#include "watch/condition.h"
#include "watch/time_series.h"

struct target_metrics;

/* `on_update` is called after each reply. */
struct target_metrics *target_metrics_new(struct target *target, const struct conditions *conditions,
                                          void (*on_update)(void *context), void *context);
void target_metrics_free(struct target_metrics *metrics);

/* Reads /proc now, and sends the requests that are due. */
void target_metrics_poll(struct target_metrics *metrics);

/* During a collection the history is extended, so that the readings from before the trigger are not dropped. */
void target_metrics_set_collecting(struct target_metrics *metrics, bool is_collecting);

const struct time_series *target_metrics_series(const struct target_metrics *metrics, enum builtin_metric metric);
bool target_metrics_is_up(const struct target_metrics *metrics);

/* An environment for expressions with the target's metrics. The caller adds its rows. */
struct expr_env target_metrics_env(struct target_metrics *metrics, struct arena *arena);

/* The metrics that have never had a value, although every endpoint has answered. */
struct missing_metrics {
    builtin_metric_set builtin;
    const char *name;               /* the first missing metric that is not built in, or NULL */
    const struct endpoint *refused; /* an endpoint that refused the request, or NULL */
};

/* Returns false if it is too early to tell. */
bool target_metrics_find_missing(const struct target_metrics *metrics, struct missing_metrics *missing);

/* Appends every reading, as Prometheus text with timestamps. */
void target_metrics_write(const struct target_metrics *metrics, struct buffer *out);
