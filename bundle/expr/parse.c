/* Text to tree, by precedence climbing. Names are resolved and types checked as each node is made. */
#include <ctype.h>

#include "base/fixed_limits.h"
#include "base/text.h"
#include "base/vec.h"
#include "expr/ast.h"

struct expr_parser {
    struct expr_scope scope;
    struct bytes rest;
    size_t depth;
    const char *error_at;
};

enum { NOT_BINDS = 3, SIGN_BINDS = 7 };

static const struct {
    const char *spelling;
    enum expr_op op;
    int binds;
} infixes[] = {
    {"or", OP_OR, 1},      {"and", OP_AND, 2},      {"=~", OP_MATCH, 4},      {"!~", OP_NO_MATCH, 4},
    {"==", OP_EQUAL, 4},   {"!=", OP_NOT_EQUAL, 4}, {"<=", OP_LESS_EQUAL, 4}, {">=", OP_GREATER_EQUAL, 4},
    {"<", OP_LESS, 4},     {">", OP_GREATER, 4},    {"+", OP_ADD, 5},         {"-", OP_SUBTRACT, 5},
    {"*", OP_MULTIPLY, 6}, {"/", OP_DIVIDE, 6},
};

static struct error *parse_expression(struct expr_parser *parser, int binds, const struct expr **expr);

static struct error *at(struct expr_parser *parser, const char *where, struct error *err) {
    if (err)
        parser->error_at = where;
    return err;
}

static const char *here(struct expr_parser *parser) {
    parser->rest = bytes_trim(parser->rest);
    return parser->rest.data;
}

static struct bytes peek_name(struct expr_parser *parser) {
    const char *text = here(parser);
    size_t length = 0;
    while (length < parser->rest.length &&
           (isalnum((uint8_t)text[length]) || text[length] == '_' || text[length] == '.'))
        length++;
    return bytes_prefix(parser->rest, length);
}

static bool accept(struct expr_parser *parser, const char *spelling) {
    here(parser);
    if (!parser->rest.length || parser->rest.data[0] != spelling[0])
        return false;
    return (!isalpha((uint8_t)spelling[0]) || bytes_is(peek_name(parser), spelling)) &&
           bytes_consume(&parser->rest, spelling);
}

static struct error *unexpected(struct expr_parser *parser, const char *wanted) {
    struct bytes rest = parser->rest;
    struct bytes word = bytes_word(&rest);
    const char *hint = bytes_starts_with(word, "&&")                                  ? "; write \"and\""
                       : bytes_starts_with(word, "||")                                ? "; write \"or\""
                       : bytes_starts_with(word, "=")                                 ? "; write \"==\" to compare"
                       : bytes_starts_with(word, "!")                                 ? "; write \"not\""
                       : bytes_starts_with(word, "\xc2\xa0")                          ? "; that is a no-break space"
                       : bytes_starts_with(word, "“") || bytes_starts_with(word, "‘") ? "; write straight quotes"
                                                                                      : "";
    if (word.length == 0)
        return at(parser, here(parser), error_new("expected %s, but the expression ends", wanted));
    return at(parser, word.data, error_new("expected %s, but found \"%.*s\"%s", wanted, BYTES_ARG(word), hint));
}

static struct expr *new_node(struct expr_parser *parser, enum expr_op op, const char *start, size_t count) {
    struct expr *node = arena_one(parser->scope.arena, struct expr);
    *node = (struct expr){.op = op, .source = bytes_trim((struct bytes){start, (size_t)(parser->rest.data - start)})};
    node->operands = arena_array(parser->scope.arena, const struct expr *, count);
    node->count = count;
    node->node_count = 1;
    return node;
}

static struct error *unknown(struct expr_parser *parser, const char *what, struct bytes name,
                             const struct text_suggestion *guess) {
    if (guess->best)
        return at(parser, name.data,
                  error_new("unknown %s \"%s\"; did you mean \"%s\"?", what, guess->typed, guess->best));
    return at(parser, name.data,
              error_new("unknown %s \"%s\"; `rules explain` lists what there is", what, guess->typed));
}

/* Text runs to the next quote of its kind. There are no escapes, so a regular expression stands as it is. */
static struct error *parse_text(struct expr_parser *parser, const struct expr **expr) {
    const char *start = here(parser);
    const char *end = memchr(start + 1, start[0], parser->rest.length - 1);
    if (!end)
        return at(parser, start, error_new("this quote is never closed"));
    parser->rest = bytes_skip(parser->rest, (size_t)(end + 1 - start));
    struct expr *node = new_node(parser, OP_CONSTANT, start, 0);
    node->type = TYPE_TEXT;
    node->constant.text = arena_copy(parser->scope.arena, (struct bytes){start + 1, (size_t)(end - start - 1)});
    *expr = node;
    return NULL;
}

static const struct expr *constant(struct expr_parser *parser, const char *start, double number, enum value_kind type) {
    struct expr *node = new_node(parser, OP_CONSTANT, start, 0);
    node->type = type;
    node->constant.number = number;
    return node;
}

static struct error *parse_number(struct expr_parser *parser, const struct expr **expr) {
    struct bytes word = peek_name(parser);
    double number = 0;
    enum value_kind type = TYPE_NUMBER;
    if (!value_consume(&parser->rest, &number, &type))
        return at(parser, word.data,
                  error_new("\"%.*s\" is not an amount; write 25%%, 10MiB or 5s, and put a version in quotes",
                            BYTES_ARG(word)));
    *expr = constant(parser, word.data, number, type);
    return NULL;
}

static const struct schema_column *column_in(const struct expr_row *row, struct bytes name,
                                             struct text_suggestion *guess) {
    struct bytes bare = name;
    bool prefixed = bytes_consume(&bare, row->prefix) && bytes_consume(&bare, ".");
    if (!prefixed && row->needs_prefix)
        return NULL;
    const struct schema_column *found = schema_find_column(row->schema, prefixed ? bare : name);
    struct text_suggestion inner = {.typed = guess ? guess->typed + (prefixed ? name.length - bare.length : 0) : ""};
    for (const struct schema_column *column = row->schema->columns; guess && column->name; column++)
        text_suggestion_consider(&inner, column->name);
    if (inner.best && (!guess->best || inner.distance < guess->distance))
        *guess = (struct text_suggestion){guess->typed, inner.best, inner.distance};
    return found;
}

static struct error *resolve_name(struct expr_parser *parser, struct bytes name, const struct expr **expr) {
    const struct expr_scope *scope = &parser->scope;
    for (size_t row = scope->row_count; row-- > 0;) {
        const struct schema_column *column = column_in(&scope->rows[row], name, NULL);
        if (column) {
            struct expr *node = new_node(parser, OP_COLUMN, name.data, 0);
            node->type = column->type;
            node->column = column;
            node->row = row;
            node->constant.missing = arena_printf(scope->arena, "the bundle does not show %s", column->description);
            *expr = node;
            return NULL;
        }
    }
    AUTO_FREE char *typed = bytes_dup(name);
    struct text_suggestion guess = {.typed = typed};
    for (size_t i = scope->name_count; i-- > 0;) {
        if (bytes_is(name, scope->names[i].name)) {
            struct expr *node = new_node(parser, OP_NAME, name.data, 1);
            node->operands[0] = scope->names[i].expr;
            node->node_count += scope->names[i].expr->node_count;
            node->type = scope->names[i].expr->type;
            *expr = node;
            return NULL;
        }
    }
    for (size_t i = 0; i < scope->name_count; i++)
        text_suggestion_consider(&guess, scope->names[i].name);
    for (size_t row = scope->row_count; row-- > 0;)
        column_in(&scope->rows[row], name, &guess);
    return unknown(parser, "column", name, &guess);
}

/* Reads a table's name, and brings its columns into scope. */
static struct error *enter_table(struct expr_parser *parser, const struct schema **found) {
    struct bytes name = peek_name(parser);
    AUTO_FREE char *typed = bytes_dup(name);
    struct text_suggestion guess = {.typed = typed};
    if (parser->scope.row_count == EXPR_MAX_ROWS)
        return at(parser, name.data, error_new("tables are nested too deeply here"));
    for (const struct schema *const *table = parser->scope.tables; table && *table; table++) {
        if (bytes_is(name, (*table)->name)) {
            *found = *table;
            parser->scope.rows[parser->scope.row_count++] = (struct expr_row){(*table)->name, *table, false};
            parser->rest = bytes_skip(parser->rest, name.length);
            return accept(parser, ",") ? NULL : unexpected(parser, "a comma and a condition");
        }
    }
    for (const struct schema *const *table = parser->scope.tables; table && *table; table++)
        text_suggestion_consider(&guess, (*table)->name);
    return unknown(parser, "table", name, &guess);
}

static struct error *find_builtin(struct expr_parser *parser, struct bytes name, const struct expr_builtin **found) {
    for (size_t i = 0; (*found = builtin_at(i)); i++)
        if (bytes_is(name, (*found)->doc.name))
            return NULL;
    AUTO_FREE char *typed = bytes_dup(name);
    struct text_suggestion guess = {.typed = typed};
    for (size_t i = 0; builtin_at(i); i++)
        text_suggestion_consider(&guess, builtin_at(i)->doc.name);
    return unknown(parser, "function", name, &guess);
}

static struct error *parse_call(struct expr_parser *parser, struct bytes name, const struct expr **expr) {
    const struct expr_builtin *builtin = NULL;
    const struct schema *table = NULL;
    size_t rows_before = parser->scope.row_count;
    struct error *err = find_builtin(parser, name, &builtin);
    if (err || (builtin->parameters[0] == 't' && (err = enter_table(parser, &table))))
        return err;
    AUTO_VEC(const struct expr *) arguments = {0};
    do {
        if ((err = parse_expression(parser, 0, vec_at(&arguments, arguments.count))))
            return err;
    } while (accept(parser, ","));
    if (!accept(parser, ")"))
        return unexpected(parser, "a comma or \")\"");
    parser->scope.row_count = rows_before;

    struct expr *call = new_node(parser, OP_CALL, name.data, arguments.count);
    for (size_t i = 0; i < arguments.count; i++)
        call->operands[i] = arguments.items[i];
    call->builtin = builtin;
    call->table = table;
    call->row = rows_before;
    *expr = call;
    return at(parser, name.data, typecheck_call(parser->scope.arena, call));
}

static struct error *parse_prefixed(struct expr_parser *parser, enum expr_op op, const char *start,
                                    const struct expr **expr) {
    const struct expr *operand = NULL;
    struct error *err = parse_expression(parser, op == OP_NOT ? NOT_BINDS : SIGN_BINDS, &operand);
    if (err)
        return err;
    struct expr *node = new_node(parser, op, start, 1);
    node->operands[0] = operand;
    *expr = node;
    return at(parser, start, typecheck_operator(parser->scope.arena, node));
}

static struct error *parse_operand(struct expr_parser *parser, const struct expr **expr) {
    struct bytes name = peek_name(parser);
    const char *start = name.data;
    if (accept(parser, "not") || accept(parser, "-"))
        return parse_prefixed(parser, *start == '-' ? OP_NEGATE : OP_NOT, start, expr);
    if (accept(parser, "(")) {
        struct error *err = parse_expression(parser, 0, expr);
        return err || accept(parser, ")") ? err : unexpected(parser, "\")\"");
    }
    if (accept(parser, "true") || accept(parser, "false")) {
        *expr = constant(parser, start, *start == 't', TYPE_BOOLEAN);
        return NULL;
    }
    if (bytes_starts_with(parser->rest, "\"") || bytes_starts_with(parser->rest, "'"))
        return parse_text(parser, expr);
    if (name.length == 0)
        return unexpected(parser, "a value");
    if (isdigit((uint8_t)*start) || *start == '.')
        return parse_number(parser, expr);
    parser->rest = bytes_skip(parser->rest, name.length);
    return bytes_consume(&parser->rest, "(") ? parse_call(parser, name, expr) : resolve_name(parser, name, expr);
}

/* Parses what binds more tightly than `binds`. */
static struct error *parse_expression(struct expr_parser *parser, int binds, const struct expr **expr) {
    const char *start = here(parser);
    size_t depth_before = parser->depth;
    struct error *err = NULL;
    if (++parser->depth <= MAX_EXPRESSION_DEPTH)
        err = parse_operand(parser, expr);
    for (size_t i = 0; !err && parser->depth <= MAX_EXPRESSION_DEPTH && i < COUNT_OF(infixes); i++) {
        const char *sign = here(parser);
        if (infixes[i].binds <= binds || !accept(parser, infixes[i].spelling))
            continue;
        const struct expr *right = NULL;
        if ((err = parse_expression(parser, infixes[i].binds, &right)))
            return err;
        struct expr *node = new_node(parser, infixes[i].op, start, 2);
        node->operands[0] = *expr;
        node->operands[1] = right;
        *expr = node;
        err = at(parser, sign, typecheck_operator(parser->scope.arena, node));
        parser->depth++;
        i = SIZE_MAX; /* from the first again */
    }
    if (!err && parser->depth > MAX_EXPRESSION_DEPTH)
        return at(parser, start, error_new("this is past the limit of %d levels", MAX_EXPRESSION_DEPTH));
    parser->depth = depth_before;
    return err;
}

struct error *expr_compile(const struct expr_scope *scope, struct bytes text, const struct expr **expr,
                           size_t *error_at) {
    const char *copy = arena_copy(scope->arena, text);
    struct expr_parser parser = {.scope = *scope, .rest = {copy, text.length}, .error_at = copy};
    struct error *err = parse_expression(&parser, 0, expr);
    if (!err && bytes_trim(parser.rest).length)
        err = unexpected(&parser, "an operator");
    if (!err && (*expr)->node_count > MAX_EXPRESSION_NODES)
        err = error_new("with its names written out, this is past the limit of %d parts", MAX_EXPRESSION_NODES);
    *error_at = (size_t)(parser.error_at - copy);
    return err;
}

enum value_kind expr_type(const struct expr *expr) {
    return expr->type;
}
