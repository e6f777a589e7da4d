/* The expression language of rules and triggers, which docs/rules.md describes. An expression is checked when it
 * is compiled, so evaluating it can't fail: at worst its value is missing. It reaches nothing but its world. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "expr/schema.h"
#include "parse/regex.h"

struct expr;
struct trend_thresholds;

/* A row whose columns can be named, as COLUMN or as PREFIX.COLUMN. */
struct expr_row {
    const char *prefix;
    const struct schema *schema;
    bool needs_prefix;
};

/* A name for an expression that was compiled in the same scope. */
struct expr_name {
    const char *name;
    const struct expr *expr;
};

enum { EXPR_MAX_ROWS = 13 };

/* What an expression may name. A later row hides an earlier one's columns. */
struct expr_scope {
    struct arena *arena;                /* owns what is compiled */
    const struct schema *const *tables; /* ends with NULL */
    struct expr_row rows[EXPR_MAX_ROWS];
    size_t row_count;
    const struct expr_name *names;
    size_t name_count;
};

struct label_matcher {
    const char *key, *text;
    struct regex *regex; /* or NULL, to compare with `text` */
    bool negated;
};

/* `text` is the label's value, or NULL where the series has none. */
bool expr_label_matches(const struct label_matcher *test, const char *text);

struct metric_query {
    const char *name;
    const struct label_matcher *matchers;
    size_t matcher_count;
};

/* The series that match a query, added together. */
struct metric_reading {
    const char *missing;
    const double *times; /* in seconds */
    struct numbers values;
    double increase, seconds; /* NaN with too few points */
};

/* Where values come from. What it returns must last as long as `arena`. */
struct expr_env {
    struct arena *arena;
    void *context;
    const struct rows *(*table)(void *context, const struct schema *schema);
    struct metric_reading (*metric)(void *context, const struct metric_query *query);
    struct value (*quantile)(void *context, const struct metric_query *query, double quantile);
    /* The scalars at `path` in the latest such record, where a step "*" takes every item. */
    struct value (*records)(void *context, const char *name, const char *path);
    const struct trend_thresholds *trend_thresholds; /* for growing(); or NULL */
    void (*add_short_name)(struct buffer *out, const char *function);
    const void *rows[EXPR_MAX_ROWS];      /* one for each of the scope's */
    struct expr_step_counts *step_counts; /* starts as NULL */
};

/* With an error, `error_at` is the offset in `text` that it is about. */
struct error *expr_compile(const struct expr_scope *scope, struct bytes text, const struct expr **expr,
                           size_t *error_at) MUST_USE;

/* The same for text with "{expression}" or "{expression:form}" in it. Its value is missing if any part's is. */
struct error *expr_compile_template(const struct expr_scope *scope, struct bytes text, const struct expr **expr,
                                    size_t *error_at) MUST_USE;

enum value_kind expr_type(const struct expr *expr);

struct value expr_evaluate(const struct expr *expr, struct expr_env *world);

/* Shows each use of a name or of metric() in `expr`, which may be NULL, and in the names that it uses. */
struct expr_visitor {
    void (*name)(void *context, const struct expr *named);
    void (*metric)(void *context, const char *name);
    void *context;
};
void expr_visit(const struct expr *expr, const struct expr_visitor *visitor);

/* The functions that expressions can call, each in turn, then NULL. */
struct expr_function {
    const char *name, *arguments, *description;
};
const struct expr_function *expr_function_at(size_t index);

/* Appends, a line each, the conditions in `expr`, with their outcome and the values they saw. */
void expr_explain(const struct expr *expr, struct expr_env *world, struct buffer *out);
