/* A condition that is watched over time: what it reads, and how near it is to holding. */
#pragma once

#include "expr/expr.h"

/* Shows each use of a column, with its row in the scope, and each metric(). Both last as long as the expression. */
struct progress_visitor {
    void (*column)(void *context, const struct schema_column *column, size_t row);
    void (*metric)(void *context, const struct metric_query *query);
    void *context;
};
void progress_visit(const struct expr *condition, const struct progress_visitor *visitor);

/* 1 if it holds, and else from 0 to just under 1: "a > b" is at a/b, "and" is as near as its furthest part, and "or" as
 * its nearest. NaN where a missing value leaves it open. */
double progress_of_condition(const struct expr *condition, struct expr_env *world);

/* Appends what it compares, each once, as in "cpu = 93.0%, 2 * usual.cpu = 20.4%". */
void progress_add_readings(struct buffer *out, const struct expr *condition, struct expr_env *world);
