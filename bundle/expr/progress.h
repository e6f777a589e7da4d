/* For the conditions of `cprof-debug watch`: which inputs one needs, and how close it is to becoming true. */
#pragma once

#include "expr/expr.h"

/* progress_visit reports each use of a column, with the index of its row in the scope, and each metric() query.
 * The pointers are valid as long as the expression. */
struct progress_visitor {
    void (*column)(void *context, const struct schema_column *column, size_t row);
    void (*metric)(void *context, const struct metric_query *query);
    void *context;
};
void progress_visit(const struct expr *condition, const struct progress_visitor *visitor);

/* Returns 1 if the condition holds, NaN if its value is missing, and otherwise a number from 0 to just under 1.
 * That is a/b for "a > b", the minimum of the operands for "and", and the maximum for "or". */
double progress_of_condition(const struct expr *condition, struct expr_env *env);

/* Appends the values that the condition compares, each once, as in "cpu = 93.0%, 2 * usual.cpu = 20.4%". */
void progress_add_readings(struct buffer *out, const struct expr *condition, struct expr_env *env);
