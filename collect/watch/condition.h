/* What `--when` says: expressions of the rules' language over a target's figures and metrics. They live in an arena. */
#pragma once

#include "expr/expr.h"
#include "options/options.h"
#include "watch/builtin_metric.h"

/* The rows that an expression's world has to give. */
enum { CONDITION_NOW, CONDITION_USUAL, CONDITION_EARLIER };

struct condition {
    const char *text; /* as written, on one line */
    const struct expr *expr;
    int64_t hold_time;                  /* how long it has to hold */
    builtin_metric_set used_metrics;    /* by a column, or as metric("rss") */
    builtin_metric_set history_metrics; /* those of them whose past it names */
};

struct conditions {
    struct condition *items;
    size_t count;
    builtin_metric_set used_metrics;
    const struct metric_query **queries; /* of metrics that are no figures */
    size_t query_count;
};

struct error *condition_parse_all(struct arena *arena, const struct watch_options *options,
                                  struct conditions *conditions) MUST_USE;

/* The figure that a query names, or BUILTIN_COUNT. */
enum builtin_metric condition_builtin_metric(const struct metric_query *query);
