/* A missing value spreads upwards, except where the rest decides: "false and missing" is false. */
#include <math.h>

#include "base/vec.h"
#include "expr/ast.h"

static struct value truth(bool holds) {
    return (struct value){.number = holds};
}

struct value evaluate_number(const struct expr *expr, struct expr_env *world) {
    struct value value = expr_evaluate(expr, world);
    if (!value.missing && isnan(value.number))
        value.missing = arena_printf(world->arena, "%.*s is not a number", BYTES_ARG(expr->source));
    return value;
}

static struct value evaluate_column(const struct expr *expr, struct expr_env *world) {
    struct value value = schema_cell(expr->column, world->rows[expr->row]);
    return value.missing ? expr->constant : value;
}

static struct value evaluate_logic(const struct expr *expr, struct expr_env *world) {
    bool deciding = expr->op == OP_OR;
    struct value left = expr_evaluate(expr->operands[0], world);
    if (!left.missing && (left.number != 0) == deciding)
        return left;
    struct value right = expr_evaluate(expr->operands[1], world);
    return left.missing && (right.missing || (right.number != 0) != deciding) ? left : right;
}

static struct value evaluate_match(const struct expr *expr, struct expr_env *world) {
    struct value subject = expr_evaluate(expr->operands[0], world);
    if (subject.missing)
        return subject;
    bool found = subject.text && regex_matches(expr->regex, bytes_of(subject.text));
    for (size_t i = 0; !found && i < subject.texts.count; i++)
        found = regex_matches(expr->regex, bytes_of(subject.texts.items[i]));
    return truth(found == (expr->op == OP_MATCH));
}

static struct value evaluate_comparison(const struct expr *expr, struct expr_env *world) {
    bool as_text = value_is_text(expr->shown_as);
    struct value left = (as_text ? expr_evaluate : evaluate_number)(expr->operands[0], world);
    struct value right = (as_text ? expr_evaluate : evaluate_number)(expr->operands[1], world);
    if (left.missing || right.missing)
        return left.missing ? left : right;
    if (expr->shown_as == TYPE_RECORD && !isnan(left.number) && !isnan(right.number))
        as_text = false;
    int order = !as_text                         ? COMPARE(left.number, right.number)
                : expr->shown_as == TYPE_VERSION ? value_compare_versions(left.text, right.text)
                                                 : strcmp(left.text, right.text);
    if (order == 0)
        return truth(expr->op == OP_EQUAL || expr->op == OP_LESS_EQUAL || expr->op == OP_GREATER_EQUAL);
    if (order < 0)
        return truth(expr->op == OP_NOT_EQUAL || expr->op == OP_LESS || expr->op == OP_LESS_EQUAL);
    return truth(expr->op == OP_NOT_EQUAL || expr->op == OP_GREATER || expr->op == OP_GREATER_EQUAL);
}

static struct value evaluate_arithmetic(const struct expr *expr, struct expr_env *world) {
    struct value left = expr->op == OP_NEGATE ? (struct value){0} : evaluate_number(expr->operands[0], world);
    struct value right = evaluate_number(expr->operands[expr->count - 1], world);
    if (left.missing || right.missing)
        return left.missing ? left : right;
    double result = expr->op == OP_ADD        ? left.number + right.number
                    : expr->op == OP_MULTIPLY ? left.number * right.number
                    : expr->op == OP_DIVIDE   ? left.number / right.number
                                              : left.number - right.number;
    if (isfinite(result))
        return (struct value){.number = result};
    return (struct value){.missing = arena_printf(world->arena, "%.*s has no finite value", BYTES_ARG(expr->source))};
}

struct value expr_evaluate(const struct expr *expr, struct expr_env *world) {
    switch (expr->op) {
    case OP_CONSTANT:
        return expr->constant;
    case OP_COLUMN:
        return evaluate_column(expr, world);
    case OP_NAME:
        return expr_evaluate(expr->operands[0], world);
    case OP_CALL:
        return expr->builtin->evaluate(expr, world);
    case OP_TEMPLATE:
    case OP_FORMAT:
        return template_evaluate(expr, world);
    case OP_OR:
    case OP_AND:
        return evaluate_logic(expr, world);
    case OP_NOT: {
        struct value operand = expr_evaluate(expr->operands[0], world);
        return operand.missing ? operand : truth(operand.number == 0);
    }
    case OP_MATCH:
    case OP_NO_MATCH:
        return evaluate_match(expr, world);
    default:
        return expr->op <= OP_GREATER_EQUAL ? evaluate_comparison(expr, world) : evaluate_arithmetic(expr, world);
    }
}
