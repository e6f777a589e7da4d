/* Reads, at each check, what the conditions need to know of one target, by the cheapest way there is: from /proc where
 * it runs on this machine, and else from the first of its feeds that has the number. */
#pragma once

#include "core/target.h"
#include "watch/condition.h"
#include "watch/time_series.h"

struct target_metrics;

/* `changed` is called when an answer has been taken in. */
struct target_metrics *target_metrics_new(struct target *target, const struct conditions *conditions,
                                          void (*changed)(void *context), void *context);
void target_metrics_free(struct target_metrics *meter);

void target_metrics_poll(struct target_metrics *meter);

/* While it is held, it forgets nothing from before a collection. */
void target_metrics_hold(struct target_metrics *meter, bool held);

const struct time_series *target_metrics_series(const struct target_metrics *meter, enum builtin_metric figure);
bool target_metrics_is_up(const struct target_metrics *meter);

/* A world with the target's metrics, which still lacks its rows. */
struct expr_env target_metrics_world(struct target_metrics *meter, struct arena *arena);

/* What it has never had a reading of, although it has asked everywhere and was answered. */
struct missing_metrics {
    builtin_metric_set figures;
    const char *metric;            /* the first one, or NULL */
    const struct endpoint *denied; /* a feed that was refused, or NULL */
};

/* False until that can be said. */
bool target_metrics_find_missing(const struct target_metrics *meter, struct missing_metrics *gaps);

/* Appends every reading, as Prometheus text with times. */
void target_metrics_write(const struct target_metrics *meter, struct buffer *out);
