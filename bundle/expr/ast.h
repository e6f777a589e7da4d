/* The syntax tree of a compiled expression, and the functions that the files of this folder share. */
#pragma once

#include "expr/expr.h"

/* The order matters: code tests for ranges, such as the comparisons from OP_EQUAL to OP_GREATER_EQUAL. */
enum expr_op {
    OP_CONSTANT,
    OP_COLUMN,
    OP_NAME, /* its one operand is the named expression */
    OP_CALL,
    OP_TEMPLATE, /* its operands are text constants and OP_FORMAT nodes */
    OP_FORMAT,   /* one "{...}" of a template */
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

    struct value constant; /* for OP_COLUMN, the result if the cell is missing */
    const struct schema_column *column;
    size_t row; /* the index in the env's `rows` that a column reads, or that a call over a table sets */
    const struct schema *table; /* the table that a call iterates over, or NULL */
    const struct expr_builtin *builtin;
    struct regex *regex;
    struct metric_query query;
    enum template_style style;
    enum value_kind shown_as; /* the type that OP_FORMAT formats as, or that a comparison compares as */
};

/* A function that expressions can call. */
struct expr_builtin {
    struct expr_function doc;
    /* One letter for each parameter. Those after a "|" are optional.
     *   t  a table     b  a boolean        n  a number              s  quoted text      w  any text
     *   m  a metric    l  a list of texts  x  anything but a metric a  anything */
    const char *parameters;
    /* Optional. Runs at compile time, to set the call's type or compile its regex. */
    struct error *(*prepare)(struct arena *arena, struct expr *call);
    struct value (*evaluate)(const struct expr *call, struct expr_env *env);
    enum value_kind type; /* unless `prepare` sets it */
};

/* Each table ends with a NULL name. */
extern const struct expr_builtin builtin_general[];
extern const struct expr_builtin builtin_metric[];

/* Indexes both tables as one. Returns NULL past the end. */
const struct expr_builtin *builtin_at(size_t index);

/* Checks the operands of a new node and sets its type and node count. */
struct error *typecheck_operator(struct arena *arena, struct expr *node) MUST_USE;
struct error *typecheck_call(struct arena *arena, struct expr *call) MUST_USE;

/* Finds the type that both operands can be treated as. */
struct error *typecheck_common_type(const struct expr *a, const struct expr *b, enum value_kind *type) MUST_USE;

/* Evaluates an operand that must be a number. If a record's value is not one, the result is missing. */
struct value evaluate_number(const struct expr *expr, struct expr_env *env);

/* Calls evaluate_number if `type` is a numeric type other than TYPE_RECORD, and otherwise expr_evaluate. */
struct value evaluate_as(enum value_kind type, const struct expr *expr, struct expr_env *env);

/* The expression that `expr` names, following any number of names; or `expr` itself. */
const struct expr *ast_resolve_names(const struct expr *expr);

struct value template_evaluate(const struct expr *expr, struct expr_env *env);
