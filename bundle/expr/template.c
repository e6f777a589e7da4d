/* Text with expressions in braces. "{{" and "}}" are the braces themselves. */
#include "base/vec.h"
#include "expr/ast.h"

/* The offset of the first of `stops` that is not inside quotes, or the text's length. */
static size_t find_unquoted(struct bytes text, const char *stops) {
    char quote = 0;
    for (size_t at = 0; at < text.length; at++) {
        char byte = text.data[at];
        if (quote)
            quote = (char)(byte == quote ? 0 : quote);
        else if (byte == '"' || byte == '\'')
            quote = byte;
        else if (strchr(stops, byte))
            return at;
    }
    return text.length;
}

static struct error *apply_form(struct expr *part, struct bytes form) {
    enum value_kind type = part->shown_as = part->operands[0]->type;
    if (type == TYPE_METRIC)
        return error_new("a metric has many values; choose one with last(), or show them with values()");
    if (form.length == 0)
        return NULL;
    if (value_is_text(type) && (bytes_is(form, "full") || bytes_is(form, "regex"))) {
        part->style = bytes_is(form, "full") ? STYLE_FULL : STYLE_REGEX;
        return NULL;
    }
    if (value_kind_parse(form, &part->shown_as) && ((value_is_number(type) && part->shown_as < TYPE_MEASURE) ||
                                                    (type == TYPE_NUMBERS && part->shown_as == TYPE_SIZES)))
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
        if (!bytes_consume(rest, "{{") && !bytes_consume(rest, "}}"))
            *rest = bytes_skip(*rest, 1);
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
    struct expr *whole = arena_one(scope->arena, struct expr);
    *whole = (struct expr){.op = OP_TEMPLATE, .type = TYPE_TEXT, .count = parts.count};
    whole->operands = arena_array(scope->arena, const struct expr *, parts.count);
    for (size_t i = 0; i < parts.count; i++)
        whole->operands[i] = parts.items[i];
    *expr = whole;
    return NULL;
}

/* A function is found well enough without its import path, and the pattern stays short enough to read. */
static void add_pattern(struct buffer *out, const char *text, enum value_kind type) {
    struct bytes whole = bytes_of(text);
    size_t folders = (size_t)(bytes_find_last(bytes_prefix(whole, strcspn(text, "([")), '/') + 1);
    regex_add_literal(out, type == TYPE_FUNCTION ? bytes_skip(whole, folders) : whole);
}

static void add_part(struct buffer *out, const struct expr *part, const struct value *value, struct expr_env *world) {
    bool shorten = part->style == STYLE_SHORT && world->add_short_name;
    if (part->style == STYLE_REGEX) {
        add_pattern(out, value->text, part->shown_as);
    } else if (shorten && part->shown_as == TYPE_FUNCTION) {
        world->add_short_name(out, value->text);
    } else if (shorten && part->shown_as == TYPE_STACK) {
        for (size_t i = 0; i < value->texts.count; i++) {
            buffer_add_text(out, i ? " ← " : "");
            world->add_short_name(out, value->texts.items[i]);
        }
    } else {
        value_format(out, value, part->shown_as);
    }
}

struct value template_evaluate(const struct expr *expr, struct expr_env *world) {
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < expr->count; i++) {
        bool as_number = expr->op == OP_FORMAT && expr->shown_as <= TYPE_MEASURE;
        struct value part = (as_number ? evaluate_number : expr_evaluate)(expr->operands[i], world);
        if (part.missing)
            return part;
        if (expr->op == OP_FORMAT)
            add_part(&text, expr, &part, world);
        else
            buffer_add_text(&text, part.text);
    }
    return (struct value){.text = arena_copy(world->arena, buffer_bytes(&text))};
}
