/* bundle/expr: the expression language of rules and triggers, which docs/rules.md describes.
 *
 * expr_compile parses text (parse.c, template.c) into a tree (ast.h). It resolves names against a `struct expr_scope`,
 * and checks types and units as it goes (typecheck.c). expr_evaluate walks the tree (evaluate.c, builtin_*.c) and gets
 * all its data through a `struct expr_env`. Evaluation cannot fail: at worst the value is missing, with a reason.
 *
 * value.h has the types, schema.h exposes C structs as tables, and trend.h has the statistics. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "expr/schema.h"
#include "parse/regex.h"

struct expr;
struct trend_thresholds;

/* A row that is in scope. An expression refers to its columns as COLUMN or PREFIX.COLUMN. */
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

/* The names that an expression can use. A later row's columns shadow an earlier row's. */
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

/* `text` is the label's value, or NULL if the series lacks the label. */
bool expr_label_matches(const struct label_matcher *matcher, const char *text);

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

/* The data that an expression is evaluated against. What the callbacks return must live as long as `arena`. */
struct expr_env {
    struct arena *arena;
    void *context;
    const struct rows *(*table)(void *context, const struct schema *schema);
    struct metric_reading (*metric)(void *context, const struct metric_query *query);
    struct value (*quantile)(void *context, const struct metric_query *query, double quantile);
    /* The scalars at `path` in the latest record with that name. "*" in the path matches every item. */
    struct value (*records)(void *context, const char *name, const char *path);
    const struct trend_thresholds *trend_thresholds; /* for growing(); or NULL */
    void (*add_short_name)(struct buffer *out, const char *function);
    const void *rows[EXPR_MAX_ROWS];      /* the current value of each row in the scope */
    struct expr_step_counts *step_counts; /* starts as NULL */
};

/* On error, `error_at` is set to the error's offset in `text`. */
struct error *expr_compile(const struct expr_scope *scope, struct bytes text, const struct expr **expr,
                           size_t *error_at) MUST_USE;

/* Compiles text that contains "{expression}" or "{expression:form}". Its value is missing if that of any part is. */
struct error *expr_compile_template(const struct expr_scope *scope, struct bytes text, const struct expr **expr,
                                    size_t *error_at) MUST_USE;

enum value_kind expr_type(const struct expr *expr);

struct value expr_evaluate(const struct expr *expr, struct expr_env *env);

/* expr_visit reports each use of a name or of metric() in `expr`, following names recursively. `expr` may be NULL. */
struct expr_visitor {
    void (*name)(void *context, const struct expr *named);
    void (*metric)(void *context, const char *name);
    void *context;
};
void expr_visit(const struct expr *expr, const struct expr_visitor *visitor);

/* The documentation of a built-in function. expr_function_at returns NULL after the last one. */
struct expr_function {
    const char *name, *arguments, *description;
};
const struct expr_function *expr_function_at(size_t index);

/* Appends one line for each condition in `expr`, with its result and the values that it used. */
void expr_explain(const struct expr *expr, struct expr_env *env, struct buffer *out);
