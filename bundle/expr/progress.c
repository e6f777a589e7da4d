#include "expr/progress.h"

#include <math.h>

#include "base/interner.h"
#include "expr/ast.h"

#define ALMOST 0.99

void progress_visit(const struct expr *condition, const struct progress_visitor *visitor) {
    if (condition->op == OP_COLUMN)
        visitor->column(visitor->context, condition->column, condition->row);
    if (condition->query.name)
        visitor->metric(visitor->context, &condition->query);
    for (size_t i = 0; i < condition->count; i++)
        progress_visit(condition->operands[i], visitor);
}

/* Of a comparison that does not hold. */
static double ratio_of(const struct expr *comparison, struct expr_env *world) {
    double left = fabs(evaluate_number(comparison->operands[0], world).number);
    double right = fabs(evaluate_number(comparison->operands[1], world).number);
    return left > 0 && right > 0 ? fmin(fmin(left, right) / fmax(left, right), ALMOST) : 0;
}

double progress_of_condition(const struct expr *condition, struct expr_env *world) {
    struct value outcome = expr_evaluate(condition, world);
    if (!outcome.missing && outcome.number != 0)
        return 1;
    if (condition->op == OP_OR || (condition->op == OP_AND && !outcome.missing))
        return (condition->op == OP_OR ? fmax : fmin)(progress_of_condition(condition->operands[0], world),
                                                      progress_of_condition(condition->operands[1], world));
    if (outcome.missing)
        return NAN;
    return condition->op >= OP_LESS && condition->op <= OP_GREATER_EQUAL ? ratio_of(condition, world) : 0;
}

static void add_readings(struct buffer *out, const struct expr *expr, struct expr_env *world, struct interner *shown) {
    if (expr->op >= OP_OR && expr->op <= OP_GREATER_EQUAL) {
        for (size_t i = 0; i < expr->count; i++)
            add_readings(out, expr->operands[i], world, shown);
        return;
    }
    uint32_t before = interner_count(shown);
    if (expr->op == OP_CONSTANT || interner_add(shown, expr->source) < before)
        return;
    struct value value = expr_evaluate(expr, world);
    buffer_printf(out, "%s%.*s%s", before ? ", " : "", BYTES_ARG(expr->source), value.missing ? " unknown" : " = ");
    if (!value.missing)
        value_format(out, &value, expr->type);
}

void progress_add_readings(struct buffer *out, const struct expr *condition, struct expr_env *world) {
    AUTO(interner) shown = interner_new();
    add_readings(out, condition, world, shown);
}
