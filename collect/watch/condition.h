/* The conditions of `--when`: expressions of the rules' language over a target's metrics. They live in an arena. */
#pragma once

#include "expr/expr.h"
#include "options/options.h"
#include "watch/builtin_metric.h"

/* The rows of an expression's environment: `now`, `usual` and `earlier`. */
enum { CONDITION_NOW, CONDITION_USUAL, CONDITION_EARLIER };

struct condition {
    const char *text; /* as written, on one line */
    const struct expr *expr;
    int64_t hold_time;                  /* how long it has to hold */
    builtin_metric_set used_metrics;    /* named directly, or as in metric("rss") */
    builtin_metric_set history_metrics; /* those whose `usual` or `earlier` value is used */
};

struct conditions {
    struct condition *items;
    size_t count;
    builtin_metric_set used_metrics;
    const struct metric_query **queries; /* for the metrics that are not built in */
    size_t query_count;
};

struct error *condition_parse_all(struct arena *arena, const struct watch_options *options,
                                  struct conditions *conditions) MUST_USE;

/* Returns the built-in metric that a query names, or BUILTIN_COUNT. */
enum builtin_metric condition_builtin_metric(const struct metric_query *query);
