/* One target's evidence as the tables that rules judge. A table measures and names. It holds no threshold of what
 * is wrong, no ranking and no advice. A new table is one `struct fact_table` and one row in facts.c. */
#pragma once

#include "expr/expr.h"
#include "facts/metric_aliases.h"
#include "facts/stacks/attribution.h"
#include "loader/bundle_load.h"

struct facts;

struct fact_table {
    struct schema schema;
    struct rows (*make)(struct facts *facts); /* called at most once; the rows live in the facts' arena */
    bool from_profiles;
};

/* Every table's schema, then NULL. The first SUMMARY_TABLE_COUNT have one row, which any expression can name. */
extern const struct schema *const table_registry_schemas[];
enum { SUMMARY_TABLE_COUNT = 6 };

/* What the rule files say about measuring. */
struct facts_config {
    struct roles *roles;
    struct weights weights;
    struct metric_aliases metric_aliases;
};

struct facts {
    struct arena *arena;
    struct pool *pool;
    const struct bundle_target *target;
    const struct evidence *evidence;
    const struct roles *roles;
    const struct metric_aliases *metric_aliases;
    const struct weights *weights;
    struct frames *frames;
    struct callgraph *callgraph;
    struct attribution *attribution;
    struct metric_index *metrics;
    struct rows **tables;
    int64_t restart_time;      /* about when the process last started anew during the capture; or 0 */
    struct facts *baseline;    /* the run to compare with, or NULL; set before any table is made */
    const struct peers *peers; /* or NULL; see facts/peers.h */
    bool explaining;           /* tables say why they chose a function; set before any is made */
};

/* It lives in `arena`, and borrows the rest. `sibling` is NULL, or another target's of the same bundle, to save work.
 */
struct facts *facts_new(struct arena *arena, struct pool *pool, const struct bundle_target *target,
                        const struct facts_config *config, const struct facts *sibling);

const struct rows *facts_rows(struct facts *facts, const struct schema *schema);

/* A number in a table's first row, or NaN. */
double facts_number(struct facts *facts, const struct fact_table *table, const char *column);

static inline const struct fact_table *facts_table(const struct schema *schema) {
    return (const struct fact_table *)schema;
}

/* Puts the summaries' rows in scope, and makes the world in which they, and all else, have these facts' values. */
struct expr_scope table_registry_scope(struct arena *arena);
struct expr_env table_registry_world(struct facts *facts);

/* A table that could not be made. */
struct rows facts_missing(struct facts *facts, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same where a capture is not in the bundle, with the collector's reason if it gave one. */
struct rows facts_absent(struct facts *facts, const char *capture, const char *what);

/* A table of a vec's rows. */
#define FACTS_ROWS(facts, vec) ((struct rows){arena_copy_vec((facts)->arena, (vec)), (vec)->count, NULL})

/* A function's name, or NULL for 0. */
const char *facts_function_name(const struct facts *facts, function_id function);

/* What attribution_explain says about the present set of stacks; NULL unless the facts are `explaining`. */
const char *facts_explain_choice(struct facts *facts, enum attribution_purpose purpose, stack_id stack);
