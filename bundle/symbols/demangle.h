/* Demangles C++ and Rust names as perf does: without parameter types, and without Rust's hash. */
#pragma once

#include "base/buffer.h"
#include "model/profile.h"

/* Appends the name, demangled if it can be, and without a symbol version such as "@@GLIBC_2.2.5". */
void demangle_name(struct buffer *out, const char *name);

/* Demangles every frame if the profile has `mangled_names`, and clears that flag. */
void demangle_profile(struct profile *profile);
