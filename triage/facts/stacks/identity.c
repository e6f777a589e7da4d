#include "facts/stacks/function_name.h"

#include "base/buffer.h"

static const char changeable[] =
    /* Go: vendor folders, module versions, type arguments, closures, method values. */
    "^[^(\\[]*\\bvendor/|/v\\d+(?=[/.])|(?:%2e|\\.)v\\d+(?=[/.])|@v[\\w.+-]+(?=/)"
    "|(?<=\\w)(\\[(?:[^][]++|(?1))*+\\])|(?:\\.(?:func|gowrap|deferwrap)|-range)\\d+(?:\\.\\d+)*\\b|-fm$"
    /* C, C++ and Rust: a compiler's copies, lambdas, hashes, a library's version. */
    "|\\.(?:constprop|isra|part|cold|llvm|lto_priv)(?:\\.\\d+)?\\b| \\[clone [^]]*\\]|#\\d+(?=\\})|::h[0-9a-f]{16}$"
    "|(?<=\\$_)\\d+|(?<=\\.so)(?:\\.\\d+)+"
    /* .NET: the numbers of closures and state machines. */
    "|(?<=DisplayClass|\\.lambda|lambda_method|>[bd]__|\\|)\\d+(?:_\\d+)?";

static void free_pattern(void *pattern) {
    regex_free(pattern);
}

struct regex *function_name_unstable_parts(struct arena *arena) {
    struct regex *pattern = regex_must_compile(changeable);
    arena_defer(arena, free_pattern, pattern);
    return pattern;
}

void function_name_add_stable(struct buffer *out, struct regex *pattern, const char *function) {
    struct bytes name = bytes_of(function);
    size_t done = 0;
    while (regex_search(pattern, name, done)) {
        struct bytes found = regex_group(pattern, 0);
        size_t start = (size_t)(found.data - name.data);
        buffer_add(out, (struct bytes){name.data + done, start - done});
        done = start + found.length;
    }
    buffer_add(out, bytes_skip(name, done));
}
