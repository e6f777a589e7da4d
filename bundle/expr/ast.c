/* Traversal of compiled expressions, and of the tables of built-in functions. */
#include "expr/ast.h"

const struct expr_builtin *builtin_at(size_t index) {
    static const struct expr_builtin *const tables[] = {builtin_general, builtin_metric};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct expr_builtin *builtin = tables[i]; builtin->doc.name; builtin++) {
            if (index == 0)
                return builtin;
            index--;
        }
    }
    return NULL;
}

const struct expr *ast_resolve_names(const struct expr *expr) {
    while (expr->op == OP_NAME)
        expr = expr->operands[0];
    return expr;
}

const struct expr_function *expr_function_at(size_t index) {
    const struct expr_builtin *builtin = builtin_at(index);
    return builtin ? &builtin->doc : NULL;
}

void expr_visit(const struct expr *expr, const struct expr_visitor *visitor) {
    if (!expr)
        return;
    if (expr->op == OP_NAME)
        visitor->name(visitor->context, expr->operands[0]);
    if (expr->query.name)
        visitor->metric(visitor->context, expr->query.name);
    for (size_t i = 0; i < expr->count; i++)
        expr_visit(expr->operands[i], visitor);
}
