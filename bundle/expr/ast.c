/* Looking over compiled expressions, and over the functions that they can call. */
#include "expr/ast.h"

const struct expr_builtin *builtin_at(size_t index) {
    static const struct expr_builtin *const lists[] = {builtin_general, builtin_metric};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct expr_builtin *builtin = lists[i]; builtin->doc.name; builtin++)
            if (index-- == 0)
                return builtin;
    return NULL;
}

const struct expr_function *expr_function_at(size_t index) {
    const struct expr_builtin *builtin = builtin_at(index);
    return builtin ? &builtin->doc : NULL;
}

void expr_visit(const struct expr *expr, const struct expr_visitor *visitor) {
    if (expr && expr->op == OP_NAME)
        visitor->name(visitor->context, expr->operands[0]);
    if (expr && expr->query.name)
        visitor->metric(visitor->context, expr->query.name);
    for (size_t i = 0; expr && i < expr->count; i++)
        expr_visit(expr->operands[i], visitor);
}
