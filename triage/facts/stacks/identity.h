/* What stays of a function's name from one build to the next. */
#pragma once

#include "base/regex.h"

struct buffer;

/* It lives in `arena`. */
struct regex *identity_pattern(struct arena *arena);

/* Appends `function` without its vendor folder, module version, type arguments, closure numbers and the marks that
 * a compiler puts on its copies. A closure comes out as the function that it was written in. */
void identity_add(struct buffer *out, struct regex *pattern, const char *function);
