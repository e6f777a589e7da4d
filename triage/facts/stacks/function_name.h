/* The parts of a function's name, as compilers spell them. Each part is borrowed from the name. */
#pragma once

#include "base/bytes.h"
#include "parse/regex.h"

enum language {
    LANGUAGE_GO,
    LANGUAGE_NATIVE,
    LANGUAGE_DOTNET,
    LANGUAGE_JAVA,
    LANGUAGE_PYTHON,
    LANGUAGE_NODE,
    LANGUAGE_COUNT,
};

struct function_name {
    struct bytes whole;   /* without a vendor folder, or what marks a compiler's copy */
    struct bytes module;  /* example.com/shop */
    struct bytes package; /* example.com/shop/cart */
    struct bytes owner;   /* example.com/shop/cart.(*Service); a plain function's is its package */
    struct bytes parent;  /* the whole name, less what marks a closure: a closure's is its function's */
    struct bytes method;  /* Add */
    bool is_closure;
    enum language language; /* by its spelling; native is C, C++ and Rust */
};

struct function_name function_name_parse(struct bytes name);

const char *function_name_shorten(struct arena *arena, const char *name);

struct buffer;
struct regex *function_name_unstable_parts(struct arena *arena);
void function_name_add_stable(struct buffer *out, struct regex *pattern, const char *function);
