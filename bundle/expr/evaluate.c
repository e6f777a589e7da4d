/* Evaluates a tree, with three-valued logic. A missing operand makes the result missing, unless the other operand
 * decides it: "false and missing" is false, and "true or missing" is true. */
#include <math.h>

#include "expr/ast.h"

struct value evaluate_number(const struct expr *expr, struct expr_env *env) {
    struct value value = expr_evaluate(expr, env);
    if (!value.missing && isnan(value.number))
        value.missing = arena_printf(env->arena, "%.*s is not a number", BYTES_ARG(expr->source));
    return value;
}

struct value evaluate_as(enum value_kind type, const struct expr *expr, struct expr_env *env) {
    if (type <= TYPE_MEASURE)
        return evaluate_number(expr, env);
    return expr_evaluate(expr, env);
}

static struct value evaluate_column(const struct expr *expr, struct expr_env *env) {
    struct value value = schema_cell(expr->column, env->rows[expr->row]);
    return value.missing ? expr->constant : value;
}

/* Whether this operand alone gives the result: true does for "or", and false for "and". */
static bool is_decisive(struct value operand, enum expr_op op) {
    return !operand.missing && value_is_true(operand) == (op == OP_OR);
}

static struct value evaluate_and_or(const struct expr *expr, struct expr_env *env) {
    struct value left = expr_evaluate(expr->operands[0], env);
    if (is_decisive(left, expr->op))
        return left;
    struct value right = expr_evaluate(expr->operands[1], env);
    if (left.missing && !is_decisive(right, expr->op))
        return left;
    return right;
}

static struct value evaluate_not(const struct expr *expr, struct expr_env *env) {
    struct value operand = expr_evaluate(expr->operands[0], env);
    if (operand.missing)
        return operand;
    return value_boolean(!value_is_true(operand));
}

static struct value evaluate_match(const struct expr *expr, struct expr_env *env) {
    struct value subject = expr_evaluate(expr->operands[0], env);
    if (subject.missing)
        return subject;
    bool found = subject.text && regex_matches(expr->regex, bytes_of(subject.text));
    for (size_t i = 0; !found && i < subject.texts.count; i++)
        found = regex_matches(expr->regex, bytes_of(subject.texts.items[i]));
    return value_boolean(found == (expr->op == OP_MATCH));
}

static struct value evaluate_compared(enum value_kind type, const struct expr *operand, struct expr_env *env) {
    if (value_is_text(type))
        return expr_evaluate(operand, env);
    return evaluate_number(operand, env);
}

static int compare_values(enum value_kind type, struct value left, struct value right) {
    bool are_numeric_records = type == TYPE_RECORD && !isnan(left.number) && !isnan(right.number);
    if (!value_is_text(type) || are_numeric_records)
        return COMPARE(left.number, right.number);
    if (type == TYPE_VERSION)
        return value_compare_versions(left.text, right.text);
    return strcmp(left.text, right.text);
}

static struct value evaluate_comparison(const struct expr *expr, struct expr_env *env) {
    struct value left = evaluate_compared(expr->shown_as, expr->operands[0], env);
    struct value right = evaluate_compared(expr->shown_as, expr->operands[1], env);
    if (left.missing)
        return left;
    if (right.missing)
        return right;
    int order = compare_values(expr->shown_as, left, right);
    switch (expr->op) {
    case OP_EQUAL:
        return value_boolean(order == 0);
    case OP_NOT_EQUAL:
        return value_boolean(order != 0);
    case OP_LESS:
        return value_boolean(order < 0);
    case OP_LESS_EQUAL:
        return value_boolean(order <= 0);
    case OP_GREATER:
        return value_boolean(order > 0);
    default:
        return value_boolean(order >= 0);
    }
}

static double apply_arithmetic(enum expr_op op, double left, double right) {
    switch (op) {
    case OP_ADD:
        return left + right;
    case OP_MULTIPLY:
        return left * right;
    case OP_DIVIDE:
        return left / right;
    default:
        return left - right;
    }
}

static struct value evaluate_arithmetic(const struct expr *expr, struct expr_env *env) {
    struct value left = {0}; /* negation is subtraction from zero */
    if (expr->op != OP_NEGATE)
        left = evaluate_number(expr->operands[0], env);
    struct value right = evaluate_number(expr->operands[expr->count - 1], env);
    if (left.missing)
        return left;
    if (right.missing)
        return right;
    double result = apply_arithmetic(expr->op, left.number, right.number);
    if (isfinite(result))
        return (struct value){.number = result};
    return (struct value){.missing = arena_printf(env->arena, "%.*s has no finite value", BYTES_ARG(expr->source))};
}

struct value expr_evaluate(const struct expr *expr, struct expr_env *env) {
    switch (expr->op) {
    case OP_CONSTANT:
        return expr->constant;
    case OP_COLUMN:
        return evaluate_column(expr, env);
    case OP_NAME:
        return expr_evaluate(expr->operands[0], env);
    case OP_CALL:
        return expr->builtin->evaluate(expr, env);
    case OP_TEMPLATE:
    case OP_FORMAT:
        return template_evaluate(expr, env);
    case OP_OR:
    case OP_AND:
        return evaluate_and_or(expr, env);
    case OP_NOT:
        return evaluate_not(expr, env);
    case OP_MATCH:
    case OP_NO_MATCH:
        return evaluate_match(expr, env);
    case OP_EQUAL:
    case OP_NOT_EQUAL:
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_GREATER:
    case OP_GREATER_EQUAL:
        return evaluate_comparison(expr, env);
    default:
        return evaluate_arithmetic(expr, env);
    }
}
