/* The tables that compare a target with something else: `baseline` and `changes.*` with the run that --baseline names,
 * and `peers` (peers.h) with the bundle's other targets.
 *
 * Each changes_*.c file estimates the same quantities in both runs, as levels or rates so that the runs' lengths don't
 * matter, each with a variance. This file turns the two estimates into a difference and its standard error. */
#pragma once

#include "base/interner.h"
#include "facts/facts.h"

enum compared_run { RUN_BEFORE, RUN_AFTER, RUN_COUNT };

/* The estimate of one quantity in one run. It is zeroed if the run lacks the quantity. */
struct estimate {
    double level, variance;
    double slope; /* per second */
};

struct change_row {
    const char *name, *detail, *file;
    bool own, counter;
    double before, after, change, size, factor, error;
    double slope_before, slope_after, readings, explained, count, chance;
    struct texts stack;
    struct estimate runs[RUN_COUNT];
    bool seen[RUN_COUNT];
};

/* Rows, by a key that is the same in both runs. A zeroed one is empty. */
struct changes {
    struct interner *keys;
    VEC(struct change_row) rows;
};

/* The index of the key's row, which is added if it is new. */
uint32_t changes_find(struct changes *changes, struct bytes key);

/* Computes each row's difference, and moves the rows to the facts' arena, largest difference first. Rows without a name
 * are dropped. */
struct rows changes_finish(struct facts *facts, struct changes *changes);

/* The facts of that run. The baseline's may be NULL. */
static inline struct facts *changes_facts_of(struct facts *facts, enum compared_run run) {
    return run == RUN_BEFORE ? facts->baseline : facts;
}

/* Why one of the runs lacks the table, or NULL if both have it. If `schema` is NULL, only a baseline is required. */
const char *changes_missing_reason(struct facts *facts, const struct schema *schema);

/* The residual variance of evenly spaced readings about a line that passes through `median` and rises by `growth`. */
double changes_residual_variance(struct numbers readings, double median, double growth);

/* The variance of the readings' mean: its squared standard error. */
double changes_variance_of_mean(struct numbers readings);

#define CHANGE_COLUMN(name, field, type, meaning) \
    { name, type, offsetof(struct change_row, field), meaning, NULL }
#define CHANGE_COLUMNS(type, what) \
    COLUMN(change_row, before, type, what " in the baseline"), COLUMN(change_row, after, type, what " now"), \
        COLUMN(change_row, change, type, "after less before"), \
        COLUMN(change_row, size, type, "the change without its sign"), \
        COLUMN(change_row, factor, TYPE_NUMBER, "the larger of the two over the smaller; very large if that is 0"), \
        COLUMN(change_row, error, type, "the change's standard error, from sampling and from each run's own swings"), \
        COLUMN(change_row, file, TYPE_TEXT, "the file that has it now")
#define CHANGE_SLOPES(type) \
    COLUMN(change_row, slope_before, type, "how fast it grew within the baseline; 0 if that is unknown"), \
        COLUMN(change_row, slope_after, type, "how fast it grows now; 0 if that is unknown")

extern const struct fact_table baseline_table, changes_versions_table, changes_cpu_table, changes_heap_table,
    changes_goroutines_table, changes_metrics_table, changes_logs_table, changes_requests_table;
