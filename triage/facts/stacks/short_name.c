#include "facts/stacks/function_name.h"

#include <ctype.h>

#include "base/buffer.h"

/* Arguments this short, as in "<int>", say more than an ellipsis and cost little. */
enum { KEPT_ARGUMENT_BYTES = 4 };

static bool is_word_byte(char byte) {
    return isalnum((uint8_t)byte) || byte == '_' || (uint8_t)byte >= 0x80;
}

/* In "chi/v5.Route" the last element is only a version, and the package is the one before. */
static bool is_version(const char *element) {
    size_t digits = element[0] == 'v' ? strspn(element + 1, "0123456789") : 0;
    return digits > 0 && element[digits + 1] == '.';
}

static const char *after_import_path(const char *name) {
    const char *last = name;
    const char *before_last = name;
    const char *at = name;
    for (; is_word_byte(*at) || (*at && strchr("./-~%", *at)); at++) {
        if (*at == '/') {
            before_last = last;
            last = at + 1;
        }
    }
    if (!is_word_byte(name[0]) || !memchr(last, '.', (size_t)(at - last)))
        return name;
    return is_version(last) ? before_last : last;
}

/* The bracket that closes the one at `open`, or the end of the text. */
static const char *closing(const char *open) {
    char close = (char)(*open == '<' ? '>' : *open == '[' ? ']' : ')');
    const char *at = open + 1;
    for (size_t depth = 1; *at; at++) {
        if (*at == *open)
            depth++;
        else if (*at == close && !(close == '>' && at[-1] == '-') && --depth == 0)
            break;
    }
    return at;
}

/* Arguments follow a name directly. Go's receivers, Rust's "<T as Trait>" and "operator<" are something else. */
static bool opens_arguments(struct bytes before, char byte) {
    if (byte == '<' && bytes_ends_with(before, "< "))
        return true;
    if (!strchr("<[(", byte) || before.length == 0 || bytes_ends_with(before, "operator"))
        return false;
    char last = before.data[before.length - 1];
    return is_word_byte(last) || strchr(">])", last) || (byte == '(' && strchr("<=!+", last));
}

const char *function_name_shorten(struct arena *arena, const char *name) {
    AUTO_BUFFER brief = {0};
    for (const char *at = after_import_path(name); *at;) {
        if (!opens_arguments(buffer_bytes(&brief), *at)) {
            size_t plain = 1 + strcspn(at + 1, "<[(");
            buffer_add(&brief, (struct bytes){at, plain});
            at += plain;
            continue;
        }
        const char *end = closing(at);
        if (*end && end - at - 1 > KEPT_ARGUMENT_BYTES)
            buffer_printf(&brief, "%c…", *at);
        else
            buffer_add(&brief, (struct bytes){at, (size_t)(end - at)});
        at = end;
    }
    return arena_copy(arena, buffer_bytes(&brief));
}
