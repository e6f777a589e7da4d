/* Prints why a condition did or did not hold, for `rules explain`. */
#include "base/interner.h"
#include "expr/ast.h"

enum { INDENT = 5, MAX_DEPTH = 6 };

static void add_on_one_line(struct buffer *out, struct bytes source) {
    const char *separator = "";
    for (struct bytes word = bytes_word(&source); word.length; word = bytes_word(&source)) {
        buffer_printf(out, "%s%.*s", separator, BYTES_ARG(word));
        separator = " ";
    }
}

static void add_values(const struct expr *expr, struct expr_env *env, struct interner *shown, struct buffer *out);

static void add_operand_values(const struct expr *expr, struct expr_env *env, struct interner *shown,
                               struct buffer *out) {
    /* The operands of a call over a table have a different value for each row, so there is none to show. */
    if (expr->op == OP_NAME || expr->table)
        return;
    for (size_t i = 0; i < expr->count; i++)
        add_values(expr->operands[i], env, shown, out);
}

/* Lists the values of the columns, names and calls in `expr`, each once. */
static void add_values(const struct expr *expr, struct expr_env *env, struct interner *shown, struct buffer *out) {
    if (expr->op != OP_COLUMN && expr->op != OP_NAME && expr->op != OP_CALL) {
        add_operand_values(expr, env, shown, out);
        return;
    }
    if (expr->type == TYPE_STACK || expr->type == TYPE_METRIC)
        return;
    uint32_t shown_count = interner_count(shown);
    if (interner_add(shown, expr->source) < shown_count)
        return;
    buffer_add_text(out, shown_count ? ", " : "   with ");
    add_on_one_line(out, expr->source);
    struct value value = expr_evaluate(expr, env);
    if (value.missing) {
        buffer_add_text(out, " unknown");
    } else {
        buffer_add_text(out, " = ");
        value_format(out, &value, expr->type);
    }
}

static void add_condition(const struct expr *expr, int depth, struct expr_env *env, struct buffer *out);

/* Flattens a chain such as "a and b and c", and adds each of its conditions. */
static void add_chain(const struct expr *expr, enum expr_op op, int depth, struct expr_env *env, struct buffer *out) {
    if (expr->op != op) {
        add_condition(expr, depth, env, out);
        return;
    }
    for (size_t i = 0; i < expr->count; i++)
        add_chain(expr->operands[i], op, depth, env, out);
}

static const char *result_word(struct value result) {
    if (result.missing)
        return "?";
    return value_is_true(result) ? "yes" : "no";
}

static void add_condition(const struct expr *expr, int depth, struct expr_env *env, struct buffer *out) {
    buffer_printf(out, "%*s%-*s", depth * INDENT, "", INDENT, result_word(expr_evaluate(expr, env)));
    const struct expr *resolved = ast_resolve_names(expr);
    if (resolved != expr)
        buffer_printf(out, "%.*s: ", BYTES_ARG(expr->source));
    if ((resolved->op == OP_AND || resolved->op == OP_OR) && depth < MAX_DEPTH) {
        buffer_add_text(out, resolved->op == OP_AND ? "all of\n" : "any of\n");
        add_chain(resolved, resolved->op, depth + 1, env, out);
        return;
    }
    add_on_one_line(out, resolved->source);
    AUTO(interner) shown = interner_new();
    add_operand_values(resolved, env, shown, out);
    buffer_add_byte(out, '\n');
}

void expr_explain(const struct expr *expr, struct expr_env *env, struct buffer *out) {
    add_chain(expr, OP_AND, 0, env, out);
}
