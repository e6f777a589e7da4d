/* Which operands go together, and what type they give. */
#include "expr/ast.h"

static struct error *needs(const struct expr *operand, bool fits, const char *wanted) {
    if (fits)
        return NULL;
    if (operand->type == TYPE_METRIC)
        return error_new("a metric has many values; choose one with last(), rate(), increase() or quantile()");
    return error_new("%.*s is of type %s, where %s is needed", BYTES_ARG(operand->source),
                     value_kind_name(operand->type), wanted);
}

static struct error *needs_boolean(const struct expr *operand) {
    return needs(operand, operand->type == TYPE_BOOLEAN, "a condition");
}

static struct error *needs_number(const struct expr *operand) {
    return needs(operand, value_is_number(operand->type), "a number");
}

static struct error *needs_quoted(const struct expr *operand) {
    return needs(operand, operand->op == OP_CONSTANT && operand->type == TYPE_TEXT, "text in quotes");
}

static bool is_bare_constant(const struct expr *expr) {
    return expr->op == OP_CONSTANT && expr->type == TYPE_NUMBER;
}

static bool is_zero(const struct expr *expr) {
    return is_bare_constant(expr) && expr->constant.number == 0;
}

/* A threshold is as likely to stand under a name as in its place. */
static struct error *check_share(const struct expr *share, const struct expr *number) {
    while (number->op == OP_NAME)
        number = number->operands[0];
    if (share->type != TYPE_SHARE || !is_bare_constant(number) || number->constant.number <= 1)
        return NULL;
    return error_new("%.*s is a share; did you mean %.*s%%?", BYTES_ARG(share->source), BYTES_ARG(number->source));
}

static struct error *common_number_type(const struct expr *a, const struct expr *b, enum value_kind *type) {
    if (!is_zero(a) && !is_zero(b) && !value_units_agree(a->type, b->type))
        return error_new("the units differ: %.*s is %s, and %.*s is %s", BYTES_ARG(a->source), value_kind_name(a->type),
                         BYTES_ARG(b->source), value_kind_name(b->type));
    *type = is_bare_constant(a) || a->type >= TYPE_MEASURE ? b->type : a->type;
    *type = *type == TYPE_RECORD || (is_bare_constant(b) && a->type >= TYPE_MEASURE) ? TYPE_MEASURE : *type;
    return check_share(a, b);
}

struct error *typecheck_common_type(const struct expr *a, const struct expr *b, enum value_kind *type) {
    if (value_is_text(a->type) && value_is_text(b->type)) {
        *type = a->type == TYPE_TEXT || (a->type == TYPE_RECORD && b->type != TYPE_RECORD) ? b->type : a->type;
        *type = *type == TYPE_RECORD && a->type != b->type ? TYPE_TEXT : *type;
        return NULL;
    }
    if (value_is_number(a->type) && value_is_number(b->type))
        return common_number_type(a, b, type);
    *type = a->type;
    if (a->type == TYPE_VERSION && value_is_number(b->type))
        return error_new("put a version in quotes: \"%.*s\"", BYTES_ARG(b->source));
    struct error *err = needs(a, a->type != TYPE_METRIC, "");
    return err ? err : needs(b, a->type == b->type, value_kind_name(a->type));
}

static struct error *check_comparison(struct expr *node) {
    enum value_kind type = TYPE_NUMBER;
    struct error *err = typecheck_common_type(node->operands[0], node->operands[1], &type);
    node->shown_as = type;
    err = err ? err : check_share(node->operands[1], node->operands[0]);
    if (err || value_is_number(type) || type == TYPE_VERSION)
        return err;
    if (node->op != OP_EQUAL && node->op != OP_NOT_EQUAL)
        return needs(node->operands[0], false, "a number or a version");
    return needs(node->operands[0], value_is_text(type) || type == TYPE_BOOLEAN, "a single value");
}

static struct error *check_match(struct arena *arena, struct expr *node) {
    const struct expr *subject = node->operands[0];
    struct error *err = needs(subject, value_is_text(subject->type) || subject->type == TYPE_STACK, "text or a stack");
    if (err || (err = needs_quoted(node->operands[1])))
        return err;
    return regex_compile_in(arena, node->operands[1]->constant.text, &node->regex);
}

static void count_parts(struct expr *node) {
    for (size_t i = 0; i < node->count; i++)
        node->node_count += node->operands[i]->node_count;
}

struct error *typecheck_operator(struct arena *arena, struct expr *node) {
    count_parts(node);
    const struct expr *left = node->operands[0];
    const struct expr *right = node->operands[node->count - 1];
    struct error *err = NULL;
    node->type = TYPE_BOOLEAN;
    if (node->op == OP_OR || node->op == OP_AND || node->op == OP_NOT)
        return (err = needs_boolean(left)) ? err : needs_boolean(right);
    if (node->op == OP_MATCH || node->op == OP_NO_MATCH)
        return check_match(arena, node);
    if (node->op >= OP_EQUAL && node->op <= OP_GREATER_EQUAL)
        return check_comparison(node);
    if ((err = needs_number(left)) || (err = needs_number(right)))
        return err;
    if (node->op != OP_MULTIPLY && node->op != OP_DIVIDE)
        return common_number_type(left, right, &node->type);
    node->type = value_product_kind(left->type, right->type, node->op == OP_MULTIPLY ? 1 : -1);
    return NULL;
}

static struct error *check_argument(const struct expr *argument, char parameter) {
    switch (parameter) {
    case 'b':
        return needs_boolean(argument);
    case 'n':
        return needs_number(argument);
    case 's':
        return needs_quoted(argument);
    case 'w':
        return needs(argument, value_is_text(argument->type), "text");
    case 'a':
        return NULL;
    case 'm':
        return needs(argument, argument->type == TYPE_METRIC, "metric(\"name\")");
    case 'l':
        return needs(argument, argument->type == TYPE_STACK, "a stack or records(…)");
    default:
        return needs(argument, argument->type != TYPE_METRIC, "");
    }
}

struct error *typecheck_call(struct arena *arena, struct expr *call) {
    count_parts(call);
    const struct expr_builtin *builtin = call->builtin;
    const char *parameter = builtin->parameters + (call->table != NULL);
    for (size_t i = 0; i < call->count; i++) {
        parameter += *parameter == '|';
        if (!*parameter)
            return error_new("%s() is given too many values", builtin->doc.name);
        struct error *err = check_argument(call->operands[i], *parameter++);
        if (err)
            return err;
    }
    if (*parameter && *parameter != '|')
        return error_new("%s() is given too few values", builtin->doc.name);
    call->type = builtin->type;
    return builtin->prepare ? builtin->prepare(arena, call) : NULL;
}
