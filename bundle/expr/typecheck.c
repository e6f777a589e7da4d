/* Checks the types and units of operands, and computes the type of each node. */
#include "expr/ast.h"

/* Returns an error unless `ok`. `expected` describes what the operand should have been. */
static struct error *require(const struct expr *operand, bool ok, const char *expected) {
    if (ok)
        return NULL;
    if (operand->type == TYPE_METRIC)
        return error_new("a metric has many values; choose one with last(), rate(), increase() or quantile()");
    return error_new("%.*s is of type %s, where %s is needed", BYTES_ARG(operand->source),
                     value_kind_name(operand->type), expected);
}

static struct error *require_boolean(const struct expr *operand) {
    return require(operand, operand->type == TYPE_BOOLEAN, "a condition");
}

static struct error *require_number(const struct expr *operand) {
    return require(operand, value_is_number(operand->type), "a number");
}

static struct error *require_quoted(const struct expr *operand) {
    return require(operand, operand->op == OP_CONSTANT && operand->type == TYPE_TEXT, "text in quotes");
}

static struct error *require_not_metric(const struct expr *operand) {
    return require(operand, operand->type != TYPE_METRIC, "");
}

static bool is_unitless_constant(const struct expr *expr) {
    return expr->op == OP_CONSTANT && expr->type == TYPE_NUMBER;
}

static bool is_zero(const struct expr *expr) {
    return is_unitless_constant(expr) && expr->constant.number == 0;
}

/* Catches a forgotten percent sign, as in `share > 50`. The number may be behind a name. */
static struct error *check_share(const struct expr *share, const struct expr *number) {
    number = ast_resolve_names(number);
    if (share->type != TYPE_SHARE || !is_unitless_constant(number) || number->constant.number <= 1)
        return NULL;
    return error_new("%.*s is a share; did you mean %.*s%%?", BYTES_ARG(share->source), BYTES_ARG(number->source));
}

/* The result has the unit of whichever operand has a known one. Zero is compatible with every unit. */
static struct error *common_number_type(const struct expr *a, const struct expr *b, enum value_kind *type) {
    if (!is_zero(a) && !is_zero(b) && !value_units_agree(a->type, b->type))
        return error_new("the units differ: %.*s is %s, and %.*s is %s", BYTES_ARG(a->source), value_kind_name(a->type),
                         BYTES_ARG(b->source), value_kind_name(b->type));
    bool a_has_unknown_unit = a->type >= TYPE_MEASURE;
    *type = a->type;
    if (a_has_unknown_unit || is_unitless_constant(a))
        *type = b->type;
    if (*type == TYPE_RECORD || (a_has_unknown_unit && is_unitless_constant(b)))
        *type = TYPE_MEASURE;
    return check_share(a, b);
}

/* A function or a version is more specific than plain text, and that is more specific than a record's value. */
static enum value_kind common_text_type(enum value_kind a, enum value_kind b) {
    if (b == TYPE_RECORD)
        return a;
    if (a == TYPE_TEXT || a == TYPE_RECORD)
        return b;
    return a;
}

struct error *typecheck_common_type(const struct expr *a, const struct expr *b, enum value_kind *type) {
    if (value_is_text(a->type) && value_is_text(b->type)) {
        *type = common_text_type(a->type, b->type);
        return NULL;
    }
    if (value_is_number(a->type) && value_is_number(b->type))
        return common_number_type(a, b, type);
    *type = a->type;
    if (a->type == TYPE_VERSION && value_is_number(b->type))
        return error_new("put a version in quotes: \"%.*s\"", BYTES_ARG(b->source));
    struct error *err = require_not_metric(a);
    if (err)
        return err;
    return require(b, a->type == b->type, value_kind_name(a->type));
}

static struct error *check_comparison(struct expr *node) {
    const struct expr *left = node->operands[0];
    const struct expr *right = node->operands[1];
    enum value_kind type = TYPE_NUMBER;
    struct error *err = typecheck_common_type(left, right, &type);
    if (!err)
        err = check_share(right, left);
    if (err)
        return err;
    node->shown_as = type;
    if (value_is_number(type) || type == TYPE_VERSION)
        return NULL;
    if (node->op != OP_EQUAL && node->op != OP_NOT_EQUAL)
        return require(left, false, "a number or a version");
    return require(left, value_is_text(type) || type == TYPE_BOOLEAN, "a single value");
}

static struct error *check_match(struct arena *arena, struct expr *node) {
    const struct expr *subject = node->operands[0];
    const struct expr *pattern = node->operands[1];
    struct error *err =
        require(subject, value_is_text(subject->type) || subject->type == TYPE_STACK, "text or a stack");
    if (!err)
        err = require_quoted(pattern);
    if (err)
        return err;
    return regex_compile_in(arena, pattern->constant.text, &node->regex);
}

static struct error *check_logic(const struct expr *node) {
    struct error *err = NULL;
    for (size_t i = 0; !err && i < node->count; i++)
        err = require_boolean(node->operands[i]);
    return err;
}

static struct error *check_arithmetic(struct expr *node) {
    const struct expr *left = node->operands[0];
    const struct expr *right = node->operands[node->count - 1];
    struct error *err = require_number(left);
    if (!err)
        err = require_number(right);
    if (err)
        return err;
    if (node->op != OP_MULTIPLY && node->op != OP_DIVIDE)
        return common_number_type(left, right, &node->type);
    node->type = value_product_kind(left->type, right->type, node->op == OP_MULTIPLY ? 1 : -1);
    return NULL;
}

static void count_nodes(struct expr *node) {
    for (size_t i = 0; i < node->count; i++)
        node->node_count += node->operands[i]->node_count;
}

struct error *typecheck_operator(struct arena *arena, struct expr *node) {
    count_nodes(node);
    node->type = TYPE_BOOLEAN;
    if (node->op == OP_OR || node->op == OP_AND || node->op == OP_NOT)
        return check_logic(node);
    if (node->op == OP_MATCH || node->op == OP_NO_MATCH)
        return check_match(arena, node);
    if (node->op >= OP_EQUAL && node->op <= OP_GREATER_EQUAL)
        return check_comparison(node);
    return check_arithmetic(node);
}

/* `parameter` is one of the letters of struct expr_builtin. */
static struct error *check_argument(const struct expr *argument, char parameter) {
    switch (parameter) {
    case 'b':
        return require_boolean(argument);
    case 'n':
        return require_number(argument);
    case 's':
        return require_quoted(argument);
    case 'w':
        return require(argument, value_is_text(argument->type), "text");
    case 'a':
        return NULL;
    case 'm':
        return require(argument, argument->type == TYPE_METRIC, "metric(\"name\")");
    case 'l':
        return require(argument, argument->type == TYPE_STACK, "a stack or records(…)");
    default:
        return require_not_metric(argument);
    }
}

struct error *typecheck_call(struct arena *arena, struct expr *call) {
    count_nodes(call);
    const struct expr_builtin *builtin = call->builtin;
    const char *parameter = builtin->parameters;
    if (call->table)
        parameter++; /* the table is not among the operands */
    for (size_t i = 0; i < call->count; i++) {
        if (*parameter == '|')
            parameter++;
        if (!*parameter)
            return error_new("%s() is given too many values", builtin->doc.name);
        struct error *err = check_argument(call->operands[i], *parameter);
        if (err)
            return err;
        parameter++;
    }
    if (*parameter && *parameter != '|')
        return error_new("%s() is given too few values", builtin->doc.name);
    call->type = builtin->type;
    if (!builtin->prepare)
        return NULL;
    return builtin->prepare(arena, call);
}
