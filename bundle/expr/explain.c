/* Why a condition did or didn't hold. */
#include "base/interner.h"
#include "expr/ast.h"

enum { INDENT = 5, DEEPEST = 6 };

static void add_on_one_line(struct buffer *out, struct bytes source) {
    const char *separator = "";
    for (struct bytes word; (word = bytes_word(&source)).length; separator = " ")
        buffer_printf(out, "%s%.*s", separator, BYTES_ARG(word));
}

static void add_values(const struct expr *expr, struct expr_env *world, struct interner *shown, struct buffer *out);

/* What stands inside a call over a table has a value for each row, and none to show. */
static void add_operands(const struct expr *expr, struct expr_env *world, struct interner *shown, struct buffer *out) {
    for (size_t i = 0; expr->op != OP_NAME && !expr->table && i < expr->count; i++)
        add_values(expr->operands[i], world, shown, out);
}

/* Lists the columns, names and calls in `expr`, each once. */
static void add_values(const struct expr *expr, struct expr_env *world, struct interner *shown, struct buffer *out) {
    if (expr->op != OP_COLUMN && expr->op != OP_NAME && expr->op != OP_CALL) {
        add_operands(expr, world, shown, out);
        return;
    }
    uint32_t before = interner_count(shown);
    if (expr->type == TYPE_STACK || expr->type == TYPE_METRIC || interner_add(shown, expr->source) < before)
        return;
    struct value value = expr_evaluate(expr, world);
    buffer_add_text(out, before ? ", " : "   with ");
    add_on_one_line(out, expr->source);
    buffer_add_text(out, value.missing ? " unknown" : " = ");
    if (!value.missing)
        value_format(out, &value, expr->type);
}

static void add_condition(const struct expr *expr, int depth, struct expr_env *world, struct buffer *out);

/* Each of the conditions that `op` joins. */
static void add_joined(const struct expr *expr, enum expr_op op, int depth, struct expr_env *world,
                       struct buffer *out) {
    if (expr->op != op)
        add_condition(expr, depth, world, out);
    for (size_t i = 0; expr->op == op && i < expr->count; i++)
        add_joined(expr->operands[i], op, depth, world, out);
}

static void add_condition(const struct expr *expr, int depth, struct expr_env *world, struct buffer *out) {
    struct value outcome = expr_evaluate(expr, world);
    buffer_printf(out, "%*s%-*s", depth * INDENT, "", INDENT,
                  outcome.missing       ? "?"
                  : outcome.number != 0 ? "yes"
                                        : "no");
    const struct expr *meant = expr;
    while (meant->op == OP_NAME)
        meant = meant->operands[0];
    if (meant != expr)
        buffer_printf(out, "%.*s: ", BYTES_ARG(expr->source));
    if ((meant->op == OP_AND || meant->op == OP_OR) && depth < DEEPEST) {
        buffer_add_text(out, meant->op == OP_AND ? "all of\n" : "any of\n");
        add_joined(meant, meant->op, depth + 1, world, out);
        return;
    }
    add_on_one_line(out, meant->source);
    AUTO(interner) shown = interner_new();
    add_operands(meant, world, shown, out);
    buffer_add_byte(out, '\n');
}

void expr_explain(const struct expr *expr, struct expr_env *world, struct buffer *out) {
    add_joined(expr, OP_AND, 0, world, out);
}
