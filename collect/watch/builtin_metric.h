/* The metrics that a condition can name for any target, such as `cpu` and `rss`. docs/watching.md describes them. */
#pragma once

#include "expr/schema.h"

enum builtin_metric {
    BUILTIN_CPU,
    BUILTIN_RSS,
    BUILTIN_GOROUTINES,
    BUILTIN_HEAP,
    BUILTIN_THREADS,
    BUILTIN_DESCRIPTORS,
    BUILTIN_MEMORY,
    BUILTIN_UPTIME,
    BUILTIN_CPU_LIMIT,
    BUILTIN_MEMORY_LIMIT,
    BUILTIN_DESCRIPTOR_LIMIT,
    BUILTIN_COUNT,
    BUILTIN_UP = BUILTIN_COUNT, /* a boolean, so it has no value in `values`, but it has a bit in a set */
};

typedef unsigned builtin_metric_set;
#define BUILTIN_BIT(metric) (1U << (metric))

/* A row for the expression language. An unknown value is NaN. */
struct builtin_values {
    double values[BUILTIN_COUNT];
    bool up;
};

/* Their columns are in the order of `enum builtin_metric`. The schema of past values has no `up`. */
extern const struct schema builtin_metric_schema, builtin_metric_past_schema;

static inline const struct schema_column *builtin_metric_column(enum builtin_metric metric) {
    return &builtin_metric_schema.columns[metric];
}

/* How a built-in metric is derived from a service's own metrics. */
struct builtin_metric_source {
    const char *names[4]; /* globs, ended by NULL; the first that the service has is used */
    enum { BUILTIN_IS_LEVEL, BUILTIN_IS_RATE, BUILTIN_IS_AGE } relation;
};
extern const struct builtin_metric_source builtin_metric_sources[BUILTIN_COUNT];
