/* What stays of a function's name from one build to the next. */
#pragma once

#include "parse/regex.h"

struct buffer;

/* It lives in `arena`. */
struct regex *function_name_unstable_parts(struct arena *arena);

/* Appends `function` without its vendor folder, module version, type arguments, closure numbers and the marks that
 * a compiler puts on its copies. A closure comes out as the function that it was written in. */
void function_name_add_stable(struct buffer *out, struct regex *pattern, const char *function);
