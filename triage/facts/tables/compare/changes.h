/* What the tables that hold a target against its baseline share. Each measures the same thing in both runs, as a
 * level or a rate so that their lengths don't matter, and says how far chance alone would move the difference. */
#pragma once

#include "base/interner.h"
#include "facts/facts.h"

enum compared_run { RUN_BEFORE, RUN_AFTER, RUN_COUNT };

/* One thing in one run. A zeroed one was not seen. */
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

/* Rows by what is the same in both runs. A zeroed one is empty. */
struct changes {
    struct interner *keys;
    VEC(struct change_row) rows;
};

/* The position of the key's row, which is added if it is new. */
uint32_t changes_find(struct changes *changes, struct bytes key);

/* Works out each row's difference, and hands the rows to the facts' arena, the largest difference first. Rows that
 * have no name are left out. */
struct rows changes_finish(struct facts *facts, struct changes *changes);

/* The facts of that run. The baseline's may be NULL. */
static inline struct facts *changes_facts_of(struct facts *facts, enum compared_run run) {
    return run == RUN_BEFORE ? facts->baseline : facts;
}

/* Why `schema`'s table is not there for both runs; or NULL. With no schema, it only asks for a baseline. */
const char *changes_missing_reason(struct facts *facts, const struct schema *schema);

/* The variance of evenly spaced readings about a line that passes through `median` and rises by `growth`. */
double changes_residual_variance(struct numbers readings, double median, double growth);

/* The variance of their mean, by their own spread. */
double changes_variance_of_mean(struct numbers readings);

#define CHANGE_COLUMN(name, field, type, meaning) \
    { name, type, offsetof(struct change_row, field), meaning }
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
