/* A compiled expression, as the files of this folder share it. */
#pragma once

#include "expr/expr.h"

enum expr_op {
    OP_CONSTANT,
    OP_COLUMN,
    OP_NAME,
    OP_CALL,
    OP_TEMPLATE,
    OP_FORMAT,
    OP_OR,
    OP_AND,
    OP_NOT,
    OP_MATCH,
    OP_NO_MATCH,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_NEGATE,
};

enum template_style { STYLE_SHORT, STYLE_FULL, STYLE_REGEX };

struct expr {
    enum expr_op op;
    enum value_kind type;
    struct bytes source; /* as written */
    const struct expr **operands;
    size_t count;
    size_t node_count; /* this node and all below it */

    struct value constant; /* or what a column gives where it is missing */
    const struct schema_column *column;
    size_t row;                 /* of the column, or the one that a call puts a table's rows in */
    const struct schema *table; /* that a call runs over */
    const struct expr_builtin *builtin;
    struct regex *regex;
    struct metric_query query;
    enum template_style style;
    enum value_kind shown_as;
};

/* A function that expressions can call. */
struct expr_builtin {
    struct expr_function doc;
    /* A letter for each parameter: t a table, b a boolean, n a number, s quoted text, w any text, m a metric, l a list
     * of texts, x any value, a that or a metric. Those after a "|" may be left out. */
    const char *parameters;
    /* Sets the call's type and whatever else it needs. The error is about the whole call. */
    struct error *(*prepare)(struct arena *arena, struct expr *call);
    struct value (*evaluate)(const struct expr *call, struct expr_env *world);
    enum value_kind type; /* unless `prepare` sets it */
};

/* Each ends with a NULL name. */
extern const struct expr_builtin builtin_general[];
extern const struct expr_builtin builtin_metric[];

/* Those of both lists in turn, then NULL. */
const struct expr_builtin *builtin_at(size_t index);

/* Checks the operands of a new node and sets its type and its parts. */
struct error *typecheck_operator(struct arena *arena, struct expr *node) MUST_USE;
struct error *typecheck_call(struct arena *arena, struct expr *call) MUST_USE;

/* The type in which two values can stand for each other. */
struct error *typecheck_common_type(const struct expr *a, const struct expr *b, enum value_kind *type) MUST_USE;

/* The value of an operand that has to be a number, which a record may turn out not to be. */
struct value evaluate_number(const struct expr *expr, struct expr_env *world);

struct value template_evaluate(const struct expr *expr, struct expr_env *world);
