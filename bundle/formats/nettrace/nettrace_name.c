/* A generated name is <ORIGIN>KIND__DETAIL, and the origin may itself be generated: "<<Main>b__0_2>d" is the state
 * machine of Main's third lambda. */
#include "formats/nettrace/nettrace_name.h"

#include <ctype.h>

enum { MAX_ORIGIN_DEPTH = 8 };

/* Drops type arguments in brackets, and their count after a backtick. */
static void add_without_type_arguments(struct buffer *out, struct bytes name) {
    size_t depth = 0;
    bool in_arity = false;
    for (size_t i = 0; i < name.length; i++) {
        char c = name.data[i];
        in_arity = c == '`' || (in_arity && isdigit((unsigned char)c));
        if (c == '[')
            depth++;
        if (depth == 0 && !in_arity)
            buffer_add_byte(out, c);
        if (c == ']' && depth > 0)
            depth--;
    }
}

static bool split_generated(struct bytes name, struct bytes *origin, struct bytes *suffix) {
    ptrdiff_t close = bytes_find_last(name, '>');
    if (!bytes_starts_with(name, "<") || close < 2)
        return false;
    *origin = bytes_skip(bytes_prefix(name, (size_t)close), 1);
    *suffix = bytes_skip(name, (size_t)close + 1);
    return true;
}

static void add_method(struct buffer *out, struct bytes method) {
    struct bytes suffixes[MAX_ORIGIN_DEPTH];
    size_t count = 0;
    while (count < MAX_ORIGIN_DEPTH && split_generated(method, &method, &suffixes[count]))
        count++;
    /* An explicit interface method starts with the interface's full name, which has dashes for dots inside an origin.
     */
    ptrdiff_t last = MAX(bytes_find_last(method, '.'), bytes_find_last(method, '-'));
    buffer_add(out, bytes_skip(method, (size_t)(last + 1)));
    while (count--) {
        struct bytes suffix = suffixes[count];
        if (bytes_consume(&suffix, "b__"))
            buffer_printf(out, ".lambda%.*s",
                          BYTES_ARG(bytes_skip(suffix, (size_t)(bytes_find_last(suffix, '_') + 1))));
        if (bytes_consume(&suffix, "g__")) {
            buffer_add_byte(out, '.');
            buffer_add(out, bytes_cut(&suffix, '|'));
        }
    }
}

void nettrace_name_add(struct buffer *out, struct bytes type, struct bytes method) {
    AUTO_BUFFER plain = {0};
    add_without_type_arguments(&plain, type);
    struct bytes owner = buffer_bytes(&plain);
    struct bytes innermost = bytes_skip(owner, (size_t)(bytes_find_last(owner, '+') + 1));
    struct bytes origin = {0};
    struct bytes suffix = {0};
    bool is_state_machine = split_generated(innermost, &origin, &suffix) && bytes_starts_with(suffix, "d");
    ptrdiff_t generated = bytes_find(owner, "+<");
    bool is_closure = bytes_starts_with(innermost, "<>c") && bytes_starts_with(method, "<");
    if (generated > 0 && (is_state_machine || is_closure))
        owner.length = (size_t)generated;
    buffer_add(out, owner);
    if (owner.length)
        buffer_add_byte(out, '.');
    add_method(out, is_state_machine ? innermost : method);
}

bool nettrace_name_add_from_perf_map(struct buffer *out, struct bytes mapped) {
    struct bytes type = bytes_prefix(mapped, (size_t)MAX(bytes_find(mapped, "::"), 0));
    struct bytes rest = bytes_skip(mapped, type.length + strlen("::"));
    if (!bytes_contains(type, "] "))
        return false;
    while (bytes_contains(type, "] "))
        type = bytes_skip(type, (size_t)bytes_find(type, "] ") + strlen("] "));
    nettrace_name_add(out, type, bytes_cut(&rest, '('));
    return true;
}
