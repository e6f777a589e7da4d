/* The figures of a target that a condition can name. docs/watching.md describes them. */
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
    BUILTIN_UP = BUILTIN_COUNT, /* no amount, but one of a builtin_metric_set */
};

typedef unsigned builtin_metric_set;
#define BUILTIN_BIT(figure) (1U << (figure))

/* A row for expressions. What is unknown is NaN. */
struct builtin_values {
    double values[BUILTIN_COUNT];
    bool up;
};

/* Their columns are in the order of `enum figure`. That of the past lacks `up`. */
extern const struct schema builtin_metric_schema, builtin_metric_past_schema;

static inline const struct schema_column *builtin_metric_column(enum builtin_metric figure) {
    return &builtin_metric_schema.columns[figure];
}

/* How a figure follows from a service's own metrics. */
struct builtin_metric_source {
    const char *names[4]; /* the first that is served counts; `*` stands for anything. Ends with NULL */
    enum { BUILTIN_IS_LEVEL, BUILTIN_IS_RATE, BUILTIN_IS_AGE } relation;
};
extern const struct builtin_metric_source builtin_metric_sources[BUILTIN_COUNT];
