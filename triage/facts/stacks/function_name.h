/* The syntax of function names in each language: their parts, a short form to display, and a stable form to compare
 * between builds. No other file in triage takes a name apart. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "parse/regex.h"

enum language {
    LANGUAGE_GO,
    LANGUAGE_NATIVE, /* C, C++ and Rust */
    LANGUAGE_DOTNET,
    LANGUAGE_JAVA,
    LANGUAGE_PYTHON,
    LANGUAGE_NODE,
    LANGUAGE_COUNT,
};

/* Each part points into the name. The examples are for "example.com/shop/cart.(*Service).Add.func1". */
struct function_name {
    struct bytes whole;   /* without a vendor folder or a compiler's clone suffix */
    struct bytes module;  /* example.com/shop */
    struct bytes package; /* example.com/shop/cart */
    struct bytes owner;   /* example.com/shop/cart.(*Service); the package, for a plain function */
    struct bytes parent;  /* example.com/shop/cart.(*Service).Add: the name without its closure suffixes */
    struct bytes method;  /* Add */
    bool is_closure;
    enum language language; /* a guess from the syntax; function_table.h also uses the source file */
};

struct function_name function_name_parse(struct bytes name);

/* Drops the import path, and elides generic, template and call arguments:
 *
 *     example.com/shop/cart.(*Index[go.shape.string]).Get     cart.(*Index[…]).Get
 *     std::vector<std::string>::push_back(std::string&&)      std::vector<…>::push_back(…)
 *
 * The result is as untrusted as the name. */
const char *function_name_shorten(struct arena *arena, const char *name);

/* Compiles the pattern that function_name_add_stable needs. It is freed with `arena`. */
struct regex *function_name_unstable_parts(struct arena *arena);

/* Appends `function` without what changes between builds: its vendor folder, module version, type arguments, closure
 * numbers and clone suffixes. Fingerprints are hashes of this form, so it must not change between releases. */
void function_name_add_stable(struct buffer *out, struct regex *unstable_parts, const char *function);
