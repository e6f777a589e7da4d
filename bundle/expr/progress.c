#include "expr/progress.h"

#include <math.h>

#include "base/interner.h"
#include "expr/ast.h"

/* The highest progress of a condition that does not hold. */
#define MAX_PROGRESS 0.99

void progress_visit(const struct expr *condition, const struct progress_visitor *visitor) {
    if (condition->op == OP_COLUMN)
        visitor->column(visitor->context, condition->column, condition->row);
    if (condition->query.name)
        visitor->metric(visitor->context, &condition->query);
    for (size_t i = 0; i < condition->count; i++)
        progress_visit(condition->operands[i], visitor);
}

static double comparison_progress(const struct expr *comparison, struct expr_env *env) {
    double left = fabs(evaluate_number(comparison->operands[0], env).number);
    double right = fabs(evaluate_number(comparison->operands[1], env).number);
    if (left > 0 && right > 0)
        return fmin(fmin(left, right) / fmax(left, right), MAX_PROGRESS);
    return 0;
}

double progress_of_condition(const struct expr *condition, struct expr_env *env) {
    struct value result = expr_evaluate(condition, env);
    if (value_is_true(result))
        return 1;
    /* fmax ignores a NaN, so an "or" with one missing operand has the progress of the other. */
    if (condition->op == OP_OR)
        return fmax(progress_of_condition(condition->operands[0], env),
                    progress_of_condition(condition->operands[1], env));
    if (result.missing)
        return NAN;
    if (condition->op == OP_AND)
        return fmin(progress_of_condition(condition->operands[0], env),
                    progress_of_condition(condition->operands[1], env));
    if (condition->op >= OP_LESS && condition->op <= OP_GREATER_EQUAL)
        return comparison_progress(condition, env);
    return 0;
}

static void add_readings(struct buffer *out, const struct expr *expr, struct expr_env *env, struct interner *shown) {
    if (expr->op >= OP_OR && expr->op <= OP_GREATER_EQUAL) {
        for (size_t i = 0; i < expr->count; i++)
            add_readings(out, expr->operands[i], env, shown);
        return;
    }
    if (expr->op == OP_CONSTANT)
        return;
    uint32_t shown_count = interner_count(shown);
    if (interner_add(shown, expr->source) < shown_count)
        return;
    if (shown_count > 0)
        buffer_add_text(out, ", ");
    struct value value = expr_evaluate(expr, env);
    if (value.missing) {
        buffer_printf(out, "%.*s unknown", BYTES_ARG(expr->source));
    } else {
        buffer_printf(out, "%.*s = ", BYTES_ARG(expr->source));
        value_format(out, &value, expr->type);
    }
}

void progress_add_readings(struct buffer *out, const struct expr *condition, struct expr_env *env) {
    AUTO(interner) shown = interner_new();
    add_readings(out, condition, env, shown);
}
