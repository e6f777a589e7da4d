/* triage/facts turns one target's evidence into the tables that rules are evaluated on. A table only measures and
 * names: thresholds, ranking and advice belong in the rule files. From the bottom up:
 *
 *     stacks/    classifies functions and stacks, and chooses the function to blame
 *     waits/     builds the wait-for graph of a snapshot
 *     (here)     `struct facts`, and what tables share: metrics and records by name, stacks over time, and sites
 *     tables/    the tables, which are made on first use
 *
 * To add a table, define a `struct fact_table` under tables/ and list it in engine/table_registry.c. */
#pragma once

#include "expr/expr.h"
#include "facts/event_sources.h"
#include "facts/metric_aliases.h"
#include "facts/request_sources.h"
#include "facts/stacks/attribution.h"
#include "model/bundle.h"

/* The parts of the rule files that say how to measure. */
struct facts_config {
    struct roles *roles;
    struct weights weights;
    struct metric_aliases metric_aliases;
    struct request_sources request_sources;
    const struct event_source *event_sources;
};

struct facts {
    struct arena *arena;
    struct pool *pool;
    const struct bundle_target *target;
    const struct evidence *evidence;
    const struct facts_config *config;
    const struct weights *weights; /* those of `config` */
    struct frames *frames;
    struct callgraph *callgraph;
    struct stack_set *stack_set;
    struct attribution *attribution; /* works on `stack_set` */
    struct metric_index *metrics;
    struct cached_table *tables; /* those that have been made */
    int64_t restart_time;        /* roughly when the process last restarted during the capture, or 0 */

    /* Set these before any table that uses them is made. */
    struct facts *baseline;    /* the run to compare with, or NULL */
    const struct peers *peers; /* or NULL; see tables/compare/peers.h */
    bool explaining;           /* fill the `why` columns */
};

struct fact_table {
    struct schema schema;
    struct rows (*make)(struct facts *facts); /* called at most once; allocates the rows in the facts' arena */
    bool from_profiles;
};

/* The facts are allocated in `arena`, and borrow the rest. `sibling` is NULL, or the facts of another target of the
 * same bundle, whose function table is then reused. */
struct facts *facts_new(struct arena *arena, struct pool *pool, const struct bundle_target *target,
                        const struct facts_config *config, const struct facts *sibling);

/* The table that `schema` is the first member of. */
static inline const struct fact_table *facts_table(const struct schema *schema) {
    return (const struct fact_table *)schema;
}

/* A table's rows, which are made on the first call. */
const struct rows *facts_rows(struct facts *facts, const struct schema *schema);

/* A row's value in the named column. If it is missing or the table lacks the column, all but `missing` is zero. */
struct value facts_cell(const struct schema *schema, const void *row, const char *column);

/* A number in a table's first row, or NaN. */
double facts_number(struct facts *facts, const struct fact_table *table, const char *column);

/* The rest is for the functions that make tables. */

/* The result for a table that can't be made, with the reason. Its rules are then skipped. */
struct rows facts_missing(struct facts *facts, const char *format, ...) PRINTF_LIKE(2, 3);

/* Like facts_missing, when the bundle lacks a capture. Adds the collector's reason if it gave one. */
struct rows facts_absent(struct facts *facts, const char *capture, const char *what);

/* The result for a table whose rows are in a vec. They are copied. */
#define FACTS_ROWS(facts, vec) ((struct rows){arena_copy_vec((facts)->arena, (vec)), (vec)->count, NULL})

/* A function's name, or NULL for 0. */
const char *facts_function_name(const struct facts *facts, function_id function);

/* A time of day in UTC, or NULL for 0. */
const char *facts_clock_time(struct facts *facts, int64_t time);

/* What attribution_explain says about the current set of stacks. Returns NULL unless `explaining` is set. */
const char *facts_explain_choice(struct facts *facts, enum attribution_purpose purpose, stack_id stack);
