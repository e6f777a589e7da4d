/* Templates: text with expressions in braces. "{{" and "}}" are literal braces. */
#include "base/vec.h"
#include "expr/ast.h"

/* The offset of the first of `delimiters` that is not inside quotes, or the text's length. */
static size_t find_unquoted(struct bytes text, const char *delimiters) {
    char quote = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if (quote) {
            if (byte == quote)
                quote = 0;
        } else if (byte == '"' || byte == '\'') {
            quote = byte;
        } else if (strchr(delimiters, byte)) {
            return i;
        }
    }
    return text.length;
}

static bool can_show_as(enum value_kind type, enum value_kind shown_as) {
    if (type == TYPE_NUMBERS)
        return shown_as == TYPE_SIZES;
    return value_is_number(type) && shown_as < TYPE_MEASURE;
}

/* `form` is what follows the colon in "{expression:form}". It may be empty. */
static struct error *apply_form(struct expr *part, struct bytes form) {
    enum value_kind type = part->operands[0]->type;
    part->shown_as = type;
    if (type == TYPE_METRIC)
        return error_new("a metric has many values; choose one with last(), or show them with values()");
    if (form.length == 0)
        return NULL;
    if (value_is_text(type) && (bytes_is(form, "full") || bytes_is(form, "regex"))) {
        part->style = bytes_is(form, "full") ? STYLE_FULL : STYLE_REGEX;
        return NULL;
    }
    if (value_kind_parse(form, &part->shown_as) && can_show_as(type, part->shown_as))
        return NULL;
    return error_new("%s can't be shown as \"%.*s\"; numbers take number, share, bytes, seconds, duration, number/s or "
                     "bytes/s, and text takes full or regex",
                     value_kind_name(type), BYTES_ARG(form));
}

static struct error *compile_part(const struct expr_scope *scope, struct bytes inside, const struct expr **expr,
                                  size_t *error_at) {
    struct expr *part = arena_one(scope->arena, struct expr);
    *part = (struct expr){.op = OP_FORMAT, .type = TYPE_TEXT, .count = 1};
    part->operands = arena_one(scope->arena, const struct expr *);
    *expr = part;
    size_t colon = find_unquoted(inside, ":");
    struct error *err = expr_compile(scope, bytes_prefix(inside, colon), &part->operands[0], error_at);
    if (err)
        return err;
    *error_at = colon < inside.length ? colon + 1 : 0;
    return apply_form(part, bytes_trim(bytes_skip(inside, colon + 1)));
}

static const struct expr *take_literal(struct arena *arena, struct bytes *rest) {
    AUTO_BUFFER text = {0};
    while (rest->length && (rest->data[0] != '{' || bytes_starts_with(*rest, "{{"))) {
        buffer_add_byte(&text, rest->data[0]);
        bool is_doubled_brace = bytes_starts_with(*rest, "{{") || bytes_starts_with(*rest, "}}");
        *rest = bytes_skip(*rest, is_doubled_brace ? 2 : 1);
    }
    struct expr *literal = arena_one(arena, struct expr);
    *literal = (struct expr){.op = OP_CONSTANT, .type = TYPE_TEXT};
    literal->constant.text = arena_copy(arena, buffer_bytes(&text));
    return literal;
}

struct error *expr_compile_template(const struct expr_scope *scope, struct bytes text, const struct expr **expr,
                                    size_t *error_at) {
    AUTO_VEC(const struct expr *) parts = {0};
    for (struct bytes rest = bytes_trim(text); rest.length;) {
        vec_push(&parts, take_literal(scope->arena, &rest));
        if (!bytes_consume(&rest, "{"))
            break;
        size_t start = (size_t)(rest.data - text.data);
        size_t length = find_unquoted(rest, "}");
        *error_at = start - 1;
        if (length == rest.length)
            return error_new("this \"{\" is never closed; write \"{{\" for a brace itself");
        struct error *err = compile_part(scope, bytes_prefix(rest, length), vec_at(&parts, parts.count), error_at);
        *error_at += start;
        if (err)
            return err;
        rest = bytes_skip(rest, length + 1);
    }
    struct expr *node = arena_one(scope->arena, struct expr);
    *node = (struct expr){.op = OP_TEMPLATE, .type = TYPE_TEXT, .count = parts.count};
    node->operands = arena_copy_vec(scope->arena, &parts);
    *expr = node;
    return NULL;
}

/* Appends a regex that matches `text`. A function's import path is left out, which keeps the pattern readable. */
static void add_pattern(struct buffer *out, const char *text, enum value_kind type) {
    struct bytes literal = bytes_of(text);
    if (type == TYPE_FUNCTION) {
        struct bytes before_brackets = bytes_prefix(literal, strcspn(text, "(["));
        literal = bytes_skip(literal, (size_t)(bytes_find_last(before_brackets, '/') + 1));
    }
    regex_add_literal(out, literal);
}

static void add_part(struct buffer *out, const struct expr *part, const struct value *value, struct expr_env *env) {
    bool shorten = part->style == STYLE_SHORT && env->add_short_name;
    if (part->style == STYLE_REGEX) {
        add_pattern(out, value->text, part->shown_as);
    } else if (shorten && part->shown_as == TYPE_FUNCTION) {
        env->add_short_name(out, value->text);
    } else if (shorten && part->shown_as == TYPE_STACK) {
        for (size_t i = 0; i < value->texts.count; i++) {
            if (i > 0)
                buffer_add_text(out, " ← ");
            env->add_short_name(out, value->texts.items[i]);
        }
    } else {
        value_format(out, value, part->shown_as);
    }
}

struct value template_evaluate(const struct expr *expr, struct expr_env *env) {
    AUTO_BUFFER text = {0};
    if (expr->op == OP_FORMAT) {
        struct value value = evaluate_as(expr->shown_as, expr->operands[0], env);
        if (value.missing)
            return value;
        add_part(&text, expr, &value, env);
    } else {
        for (size_t i = 0; i < expr->count; i++) {
            struct value part = expr_evaluate(expr->operands[i], env);
            if (part.missing)
                return part;
            buffer_add_text(&text, part.text);
        }
    }
    return (struct value){.text = arena_copy(env->arena, buffer_bytes(&text))};
}
