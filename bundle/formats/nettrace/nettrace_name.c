/* Undoes what the C# compiler makes of a method's name. What it generates is called <ORIGIN>KIND__DETAIL, and the
 * origin may be generated too: "<<Main>b__0_2>d" is the state machine of Main's third lambda. */
#include <ctype.h>

#include "formats/nettrace/nettrace.h"

enum { MAX_ORIGIN_DEPTH = 8 };

/* Without type arguments in brackets, and without their number after a backtick. */
static void add_without_type_arguments(struct buffer *out, struct bytes name) {
    size_t depth = 0;
    bool in_arity = false;
    for (const char *at = name.data; at < name.data + name.length; at++) {
        in_arity = *at == '`' || (in_arity && isdigit((unsigned char)*at));
        depth += *at == '[';
        if (!depth && !in_arity)
            buffer_add_byte(out, *at);
        depth -= depth && *at == ']';
    }
}

static bool split_generated(struct bytes name, struct bytes *origin, struct bytes *mark) {
    ptrdiff_t close = bytes_find_last(name, '>');
    if (!bytes_starts_with(name, "<") || close < 2)
        return false;
    *origin = bytes_skip(bytes_prefix(name, (size_t)close), 1);
    *mark = bytes_skip(name, (size_t)close + 1);
    return true;
}

static void add_method(struct buffer *out, struct bytes method) {
    struct bytes marks[MAX_ORIGIN_DEPTH];
    size_t count = 0;
    while (count < MAX_ORIGIN_DEPTH && split_generated(method, &method, &marks[count]))
        count++;
    /* An interface's method has that one's full name before its own, with dashes where it is an origin. */
    ptrdiff_t last = MAX(bytes_find_last(method, '.'), bytes_find_last(method, '-'));
    buffer_add(out, bytes_skip(method, (size_t)(last + 1)));
    while (count--) {
        struct bytes mark = marks[count];
        if (bytes_consume(&mark, "b__"))
            buffer_printf(out, ".lambda%.*s", BYTES_ARG(bytes_skip(mark, (size_t)(bytes_find_last(mark, '_') + 1))));
        if (bytes_consume(&mark, "g__")) {
            buffer_add_byte(out, '.');
            buffer_add(out, bytes_cut(&mark, '|'));
        }
    }
}

void nettrace_name_add(struct buffer *out, struct bytes type, struct bytes method) {
    AUTO_BUFFER plain = {0};
    add_without_type_arguments(&plain, type);
    struct bytes owner = buffer_bytes(&plain);
    struct bytes innermost = bytes_skip(owner, (size_t)(bytes_find_last(owner, '+') + 1));
    struct bytes origin = {0};
    struct bytes mark = {0};
    bool machine = split_generated(innermost, &origin, &mark) && bytes_starts_with(mark, "d");
    ptrdiff_t generated = bytes_find(owner, "+<");
    bool closure = bytes_starts_with(innermost, "<>c") && bytes_starts_with(method, "<");
    if (generated > 0 && (machine || closure))
        owner.length = (size_t)generated;
    buffer_add(out, owner);
    if (owner.length)
        buffer_add_byte(out, '.');
    add_method(out, machine ? innermost : method);
}

bool nettrace_name_add_from_perf_map(struct buffer *out, struct bytes mapped) {
    ptrdiff_t colons = bytes_find(mapped, "::");
    struct bytes type = bytes_prefix(mapped, (size_t)MAX(colons, 0)), rest = bytes_skip(mapped, type.length + 2);
    if (!bytes_contains(type, "] "))
        return false;
    for (ptrdiff_t at; (at = bytes_find(type, "] ")) >= 0;)
        type = bytes_skip(type, (size_t)at + 2);
    nettrace_name_add(out, type, bytes_cut(&rest, '('));
    return true;
}
