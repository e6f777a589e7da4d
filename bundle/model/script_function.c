#include "model/script_function.h"

#include <inttypes.h>

void script_function_format(struct buffer *out, struct bytes function, struct bytes file, int64_t line) {
    bytes_consume(&file, "file://");
    buffer_add(out, function.length ? function : bytes_of("(anonymous)"));
    buffer_add_text(out, " (");
    buffer_add(out, file.length ? file : bytes_of(SCRIPT_BUILT_IN));
    if (file.length && line > 0)
        buffer_printf(out, ":%" PRId64, line);
    buffer_add_byte(out, ')');
}

static enum script_language language_of(struct bytes file, bool has_line) {
    if (bytes_ends_with(file, ".py") || bytes_starts_with(file, "<frozen ") || bytes_is(file, "<string>"))
        return SCRIPT_PYTHON;
    if (bytes_is(file, SCRIPT_BUILT_IN) || bytes_starts_with(file, "node:") || bytes_is(file, "[eval]"))
        return SCRIPT_JAVASCRIPT;
    static const char *const extensions[] = {".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (bytes_ends_with(file, extensions[i]))
            return SCRIPT_JAVASCRIPT;
    /* An executable script has no extension. Only JavaScript's names have both a full path and a line. */
    if (bytes_starts_with(file, "/") && !bytes_contains(bytes_base_name(file), "."))
        return has_line ? SCRIPT_JAVASCRIPT : SCRIPT_PYTHON;
    return SCRIPT_NONE;
}

struct script_function script_function_parse(struct bytes name) {
    ptrdiff_t open = -1;
    if (bytes_ends_with(name, " (" SCRIPT_BUILT_IN ")")) /* a regular expression's name may have " (" in it */
        open = bytes_find_last(name, ' ');
    else if (bytes_ends_with(name, ")"))
        open = bytes_find(name, " (");
    if (open <= 0)
        return (struct script_function){.language = SCRIPT_NONE};
    struct bytes file = bytes_skip(bytes_prefix(name, name.length - 1), (size_t)open + strlen(" ("));
    ptrdiff_t colon = bytes_find_last(file, ':');
    int64_t line = 0;
    bool has_line = colon > 0 && bytes_to_int(bytes_skip(file, (size_t)colon + 1), &line);
    if (has_line)
        file.length = (size_t)colon;
    return (struct script_function){language_of(file, has_line), bytes_prefix(name, (size_t)open), file};
}
