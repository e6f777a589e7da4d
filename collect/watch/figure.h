/* The figures of a target that a condition can name. docs/watching.md describes them. */
#pragma once

#include "expr/schema.h"

enum figure {
    FIGURE_CPU,
    FIGURE_RSS,
    FIGURE_GOROUTINES,
    FIGURE_HEAP,
    FIGURE_THREADS,
    FIGURE_DESCRIPTORS,
    FIGURE_MEMORY,
    FIGURE_UPTIME,
    FIGURE_CPU_LIMIT,
    FIGURE_MEMORY_LIMIT,
    FIGURE_DESCRIPTOR_LIMIT,
    FIGURE_COUNT,
    FIGURE_UP = FIGURE_COUNT, /* no amount, but one of a figure_set */
};

typedef unsigned figure_set;
#define FIGURE_BIT(figure) (1U << (figure))

/* A row for expressions. What is unknown is NaN. */
struct figures {
    double amounts[FIGURE_COUNT];
    bool up;
};

/* Their columns are in the order of `enum figure`. That of the past lacks `up`. */
extern const struct schema figure_schema, figure_past_schema;

static inline const struct schema_column *figure_column(enum figure figure) {
    return &figure_schema.columns[figure];
}

/* How a figure follows from a service's own metrics. */
struct figure_source {
    const char *names[4]; /* the first that is served counts; `*` stands for anything. Ends with NULL */
    enum { FIGURE_IS_LEVEL, FIGURE_IS_RATE, FIGURE_IS_AGE } relation;
};
extern const struct figure_source figure_sources[FIGURE_COUNT];
