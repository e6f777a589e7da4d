/* Parses an expression by precedence climbing. Names are resolved and types are checked as each node is created. */
#include "base/ascii.h"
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

enum precedence {
    PRECEDENCE_NONE,
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_COMPARE,
    PRECEDENCE_ADD,
    PRECEDENCE_MULTIPLY,
    PRECEDENCE_NEGATE,
};

/* An operator must come before any other that is a prefix of it. */
static const struct binary_operator {
    const char *token;
    enum expr_op op;
    enum precedence precedence;
} binary_operators[] = {
    {"or", OP_OR, PRECEDENCE_OR},
    {"and", OP_AND, PRECEDENCE_AND},
    {"=~", OP_MATCH, PRECEDENCE_COMPARE},
    {"!~", OP_NO_MATCH, PRECEDENCE_COMPARE},
    {"==", OP_EQUAL, PRECEDENCE_COMPARE},
    {"!=", OP_NOT_EQUAL, PRECEDENCE_COMPARE},
    {"<=", OP_LESS_EQUAL, PRECEDENCE_COMPARE},
    {">=", OP_GREATER_EQUAL, PRECEDENCE_COMPARE},
    {"<", OP_LESS, PRECEDENCE_COMPARE},
    {">", OP_GREATER, PRECEDENCE_COMPARE},
    {"+", OP_ADD, PRECEDENCE_ADD},
    {"-", OP_SUBTRACT, PRECEDENCE_ADD},
    {"*", OP_MULTIPLY, PRECEDENCE_MULTIPLY},
    {"/", OP_DIVIDE, PRECEDENCE_MULTIPLY},
};

static struct error *parse_expression(struct expr_parser *parser, enum precedence outer, const struct expr **expr);

/* Records where `err` occurred, unless it is NULL, and returns it. */
static struct error *locate_error(struct expr_parser *parser, const char *position, struct error *err) {
    if (err)
        parser->error_at = position;
    return err;
}

/* Returns the position of the next token. */
static const char *skip_space(struct expr_parser *parser) {
    parser->rest = bytes_trim(parser->rest);
    return parser->rest.data;
}

static bool is_name_char(char c) {
    return ascii_is_alnum(c) || c == '_' || c == '.';
}

static struct bytes peek_name(struct expr_parser *parser) {
    skip_space(parser);
    return ascii_span(parser->rest, is_name_char);
}

/* Consumes `token` if it comes next. A keyword must be a whole word. */
static bool accept(struct expr_parser *parser, const char *token) {
    skip_space(parser);
    if (ascii_at(parser->rest, 0) != token[0])
        return false;
    if (ascii_is_letter(token[0]) && !bytes_is(peek_name(parser), token))
        return false;
    return bytes_consume(&parser->rest, token);
}

static const char *syntax_hint(struct bytes word) {
    static const struct {
        const char *prefix, *hint;
    } hints[] = {
        {"&&", "; write \"and\""},
        {"||", "; write \"or\""},
        {"=", "; write \"==\" to compare"},
        {"!", "; write \"not\""},
        {"\xc2\xa0", "; that is a no-break space"},
        {"“", "; write straight quotes"},
        {"‘", "; write straight quotes"},
    };
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (bytes_starts_with(word, hints[i].prefix))
            return hints[i].hint;
    return "";
}

static struct error *syntax_error(struct expr_parser *parser, const char *expected) {
    struct bytes rest = parser->rest;
    struct bytes word = bytes_word(&rest);
    if (word.length == 0)
        return locate_error(parser, skip_space(parser), error_new("expected %s, but the expression ends", expected));
    return locate_error(parser, word.data,
                        error_new("expected %s, but found \"%.*s\"%s", expected, BYTES_ARG(word), syntax_hint(word)));
}

static struct error *unknown_name(struct expr_parser *parser, const char *kind, struct bytes name,
                                  const struct text_suggestion *suggestion) {
    parser->error_at = name.data;
    if (suggestion->best)
        return error_new("unknown %s \"%s\"; did you mean \"%s\"?", kind, suggestion->typed, suggestion->best);
    return error_new("unknown %s \"%s\"; `rules explain` lists what there is", kind, suggestion->typed);
}

/* The node's source runs from `start` to the parser's position. */
static struct expr *new_node(struct expr_parser *parser, enum expr_op op, const char *start, size_t operand_count) {
    struct expr *node = arena_one(parser->scope.arena, struct expr);
    node->op = op;
    node->source = bytes_trim((struct bytes){start, (size_t)(parser->rest.data - start)});
    node->operands = arena_array(parser->scope.arena, const struct expr *, operand_count);
    node->count = operand_count;
    node->node_count = 1;
    return node;
}

static const struct expr *new_constant(struct expr_parser *parser, const char *start, enum value_kind type,
                                       struct value value) {
    struct expr *node = new_node(parser, OP_CONSTANT, start, 0);
    node->type = type;
    node->constant = value;
    return node;
}

/* A string runs to the next quote of the same kind. There are no escapes, so a regular expression needs none. */
static struct error *parse_string(struct expr_parser *parser, const struct expr **expr) {
    const char *start = skip_space(parser);
    const char *end = memchr(start + 1, start[0], parser->rest.length - 1);
    if (!end)
        return locate_error(parser, start, error_new("this quote is never closed"));
    parser->rest = bytes_skip(parser->rest, (size_t)(end + 1 - start));
    const char *text = arena_copy(parser->scope.arena, (struct bytes){start + 1, (size_t)(end - start - 1)});
    *expr = new_constant(parser, start, TYPE_TEXT, (struct value){.text = text});
    return NULL;
}

static struct error *parse_number(struct expr_parser *parser, const struct expr **expr) {
    struct bytes word = peek_name(parser);
    double number = 0;
    enum value_kind type = TYPE_NUMBER;
    if (!value_consume(&parser->rest, &number, &type)) {
        parser->error_at = word.data;
        return error_new("\"%.*s\" is not an amount; write 25%%, 10MiB or 5s, and put a version in quotes",
                         BYTES_ARG(word));
    }
    *expr = new_constant(parser, word.data, type, (struct value){.number = number});
    return NULL;
}

/* Removes the row's prefix from `name`. Returns false if the row requires one and `name` has none. */
static bool strip_row_prefix(const struct expr_row *row, struct bytes *name) {
    struct bytes rest = *name;
    if (!bytes_consume(&rest, row->prefix) || !bytes_starts_with(rest, "."))
        return !row->needs_prefix;
    *name = bytes_skip(rest, 1);
    return true;
}

/* Returns NULL if no row in scope has such a column. */
static const struct expr *resolve_column(struct expr_parser *parser, struct bytes name) {
    const struct expr_scope *scope = &parser->scope;
    for (size_t row = scope->row_count; row-- > 0;) {
        struct bytes column_name = name;
        if (!strip_row_prefix(&scope->rows[row], &column_name))
            continue;
        const struct schema_column *column = schema_find_column(scope->rows[row].schema, column_name);
        if (!column)
            continue;
        struct expr *node = new_node(parser, OP_COLUMN, name.data, 0);
        node->type = column->type;
        node->column = column;
        node->row = row;
        node->constant.missing = arena_printf(scope->arena, "the bundle does not show %s", column->description);
        return node;
    }
    return NULL;
}

/* Returns NULL if the scope has no expression with that name. */
static const struct expr *resolve_named_expression(struct expr_parser *parser, struct bytes name) {
    const struct expr_scope *scope = &parser->scope;
    for (size_t i = scope->name_count; i-- > 0;) {
        if (name.data[0] != scope->names[i].name[0] || !bytes_is(name, scope->names[i].name))
            continue;
        const struct expr *named = scope->names[i].expr;
        struct expr *node = new_node(parser, OP_NAME, name.data, 1);
        node->operands[0] = named;
        node->node_count += named->node_count;
        node->type = named->type;
        return node;
    }
    return NULL;
}

static void suggest_column(const struct expr_row *row, struct text_suggestion *suggestion) {
    struct bytes name = bytes_of(suggestion->typed);
    if (!strip_row_prefix(row, &name))
        return;
    struct text_suggestion in_row = {.typed = name.data};
    for (const struct schema_column *column = row->schema->columns; column->name; column++)
        text_suggestion_consider(&in_row, column->name);
    if (in_row.best && (!suggestion->best || in_row.distance < suggestion->distance)) {
        suggestion->best = in_row.best;
        suggestion->distance = in_row.distance;
    }
}

static struct error *resolve_name(struct expr_parser *parser, struct bytes name, const struct expr **expr) {
    const struct expr *node = resolve_column(parser, name);
    if (!node)
        node = resolve_named_expression(parser, name);
    if (node) {
        *expr = node;
        return NULL;
    }
    const struct expr_scope *scope = &parser->scope;
    AUTO_FREE char *typed = bytes_dup(name);
    struct text_suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < scope->name_count; i++)
        text_suggestion_consider(&suggestion, scope->names[i].name);
    for (size_t row = scope->row_count; row-- > 0;)
        suggest_column(&scope->rows[row], &suggestion);
    return unknown_name(parser, "column", name, &suggestion);
}

/* Parses a table's name and the comma after it, and brings its columns into scope. */
static struct error *parse_table_argument(struct expr_parser *parser, const struct schema **found) {
    struct bytes name = peek_name(parser);
    if (parser->scope.row_count == EXPR_MAX_ROWS)
        return locate_error(parser, name.data, error_new("tables are nested too deeply here"));
    for (const struct schema *const *table = parser->scope.tables; table && *table; table++) {
        if (!bytes_is(name, (*table)->name))
            continue;
        *found = *table;
        parser->scope.rows[parser->scope.row_count++] = (struct expr_row){(*table)->name, *table, false};
        parser->rest = bytes_skip(parser->rest, name.length);
        if (!accept(parser, ","))
            return syntax_error(parser, "a comma and a condition");
        return NULL;
    }
    AUTO_FREE char *typed = bytes_dup(name);
    struct text_suggestion suggestion = {.typed = typed};
    for (const struct schema *const *table = parser->scope.tables; table && *table; table++)
        text_suggestion_consider(&suggestion, (*table)->name);
    return unknown_name(parser, "table", name, &suggestion);
}

static const struct expr_builtin *find_builtin(struct bytes name) {
    for (size_t i = 0;; i++) {
        const struct expr_builtin *builtin = builtin_at(i);
        if (!builtin || bytes_is(name, builtin->doc.name))
            return builtin;
    }
}

static struct error *unknown_function(struct expr_parser *parser, struct bytes name) {
    AUTO_FREE char *typed = bytes_dup(name);
    struct text_suggestion suggestion = {.typed = typed};
    for (size_t i = 0; builtin_at(i); i++)
        text_suggestion_consider(&suggestion, builtin_at(i)->doc.name);
    return unknown_name(parser, "function", name, &suggestion);
}

/* The name and the opening parenthesis have been consumed. */
static struct error *parse_call(struct expr_parser *parser, struct bytes name, const struct expr **expr) {
    const struct expr_builtin *builtin = find_builtin(name);
    if (!builtin)
        return unknown_function(parser, name);
    size_t outer_row_count = parser->scope.row_count;
    const struct schema *table = NULL;
    if (builtin->parameters[0] == 't') {
        struct error *err = parse_table_argument(parser, &table);
        if (err)
            return err;
    }
    AUTO_VEC(const struct expr *) arguments = {0};
    do {
        const struct expr *argument = NULL;
        struct error *err = parse_expression(parser, PRECEDENCE_NONE, &argument);
        if (err)
            return err;
        vec_push(&arguments, argument);
    } while (accept(parser, ","));
    if (!accept(parser, ")"))
        return syntax_error(parser, "a comma or \")\"");
    parser->scope.row_count = outer_row_count;

    struct expr *call = new_node(parser, OP_CALL, name.data, arguments.count);
    for (size_t i = 0; i < arguments.count; i++)
        call->operands[i] = arguments.items[i];
    call->builtin = builtin;
    call->table = table;
    call->row = outer_row_count;
    *expr = call;
    return locate_error(parser, name.data, typecheck_call(parser->scope.arena, call));
}

static struct error *parse_unary(struct expr_parser *parser, enum expr_op op, enum precedence precedence,
                                 const char *start, const struct expr **expr) {
    const struct expr *operand = NULL;
    struct error *err = parse_expression(parser, precedence, &operand);
    if (err)
        return err;
    struct expr *node = new_node(parser, op, start, 1);
    node->operands[0] = operand;
    *expr = node;
    return locate_error(parser, start, typecheck_operator(parser->scope.arena, node));
}

static struct error *parse_parenthesized(struct expr_parser *parser, const struct expr **expr) {
    struct error *err = parse_expression(parser, PRECEDENCE_NONE, expr);
    if (err)
        return err;
    if (!accept(parser, ")"))
        return syntax_error(parser, "\")\"");
    return NULL;
}

static struct error *parse_operand(struct expr_parser *parser, const struct expr **expr) {
    struct bytes name = peek_name(parser);
    const char *start = name.data;
    if (accept(parser, "not"))
        return parse_unary(parser, OP_NOT, PRECEDENCE_NOT, start, expr);
    if (accept(parser, "-"))
        return parse_unary(parser, OP_NEGATE, PRECEDENCE_NEGATE, start, expr);
    if (accept(parser, "("))
        return parse_parenthesized(parser, expr);
    if (ascii_is_one_of(ascii_at(parser->rest, 0), "\"'"))
        return parse_string(parser, expr);
    if (name.length == 0)
        return syntax_error(parser, "a value");
    if (ascii_is_digit(*start) || *start == '.')
        return parse_number(parser, expr);
    parser->rest = bytes_skip(parser->rest, name.length);
    if (bytes_is(name, "true") || bytes_is(name, "false")) {
        *expr = new_constant(parser, start, TYPE_BOOLEAN, value_boolean(bytes_is(name, "true")));
        return NULL;
    }
    if (bytes_consume(&parser->rest, "("))
        return parse_call(parser, name, expr);
    return resolve_name(parser, name, expr);
}

/* Consumes the next token if it is an operator of higher precedence than `outer`. Otherwise returns NULL. */
static const struct binary_operator *accept_binary_operator(struct expr_parser *parser, enum precedence outer) {
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++)
        if (binary_operators[i].precedence > outer && accept(parser, binary_operators[i].token))
            return &binary_operators[i];
    return NULL;
}

/* Counts one more level of the tree. The limit bounds the recursion of both the parser and the evaluator. */
static struct error *increase_depth(struct expr_parser *parser, const char *start) {
    parser->depth++;
    if (parser->depth <= MAX_EXPRESSION_DEPTH)
        return NULL;
    return locate_error(parser, start, error_new("this is past the limit of %d levels", MAX_EXPRESSION_DEPTH));
}

/* Parses an operand, and then every operator of higher precedence than `outer` with its right operand. */
static struct error *parse_expression(struct expr_parser *parser, enum precedence outer, const struct expr **expr) {
    const char *start = skip_space(parser);
    size_t outer_depth = parser->depth;
    struct error *err = increase_depth(parser, start);
    if (!err)
        err = parse_operand(parser, expr);
    while (!err) {
        const char *operator_start = skip_space(parser);
        const struct binary_operator *binary = accept_binary_operator(parser, outer);
        if (!binary)
            break;
        const struct expr *right = NULL;
        err = parse_expression(parser, binary->precedence, &right);
        if (err)
            break;
        struct expr *node = new_node(parser, binary->op, start, 2);
        node->operands[0] = *expr;
        node->operands[1] = right;
        *expr = node;
        err = locate_error(parser, operator_start, typecheck_operator(parser->scope.arena, node));
        if (!err)
            err = increase_depth(parser, start);
    }
    parser->depth = outer_depth;
    return err;
}

struct error *expr_compile(const struct expr_scope *scope, struct bytes text, const struct expr **expr,
                           size_t *error_at) {
    const char *copy = arena_copy(scope->arena, text);
    struct expr_parser parser = {.scope = *scope, .rest = {copy, text.length}, .error_at = copy};
    struct error *err = parse_expression(&parser, PRECEDENCE_NONE, expr);
    if (!err && bytes_trim(parser.rest).length)
        err = syntax_error(&parser, "an operator");
    if (!err && (*expr)->node_count > MAX_EXPRESSION_NODES)
        err = error_new("with its names written out, this is past the limit of %d parts", MAX_EXPRESSION_NODES);
    *error_at = (size_t)(parser.error_at - copy);
    return err;
}

enum value_kind expr_type(const struct expr *expr) {
    return expr->type;
}
