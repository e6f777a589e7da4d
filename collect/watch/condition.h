/* What `--when` says: expressions of the rules' language over a target's figures and metrics. They live in an arena. */
#pragma once

#include "expr/expr.h"
#include "run/options.h"
#include "watch/figure.h"

/* The rows that an expression's world has to give. */
enum { CONDITION_NOW, CONDITION_USUAL, CONDITION_EARLIER };

struct condition {
    const char *text; /* as written, on one line */
    const struct expr *expr;
    int64_t sustain;     /* how long it has to hold */
    figure_set named;    /* by a column, or as metric("rss") */
    figure_set recalled; /* those of them whose past it names */
};

struct conditions {
    struct condition *items;
    size_t count;
    figure_set named;
    const struct metric_query **queries; /* of metrics that are no figures */
    size_t query_count;
};

struct error *condition_parse_all(struct arena *arena, const struct watch_options *options,
                                  struct conditions *conditions) MUST_USE;

/* The figure that a query names, or FIGURE_COUNT. */
enum figure condition_figure_of(const struct metric_query *query);
