/* What the executables and libraries that frames lie in say about functions, where names alone can't. */
#pragma once

#include "facts/stacks/frames.h"

/* For each native or unnamed function, the roles that all its frames have by their object or their source file, each
 * matched with "@" before it. It lives in `arena`. */
unsigned *object_files_roles(struct arena *arena, const struct pool *pool, const struct roles *roles);

/* For each function, whether its source file is for the JVM. By its name alone, "shop.Cart.add" could be Go's. */
bool *object_files_java_functions(struct arena *arena, const struct pool *pool);

/* For each frame, the one application function that its call instruction was seen to call; or 0. It lives in `arena`.
 */
function_id *hidden_callers_index(struct arena *arena, struct frames *frames);

/* A walk by frame pointers skips the caller of a library function that keeps none, and a tail call hides its caller
 * from any walk. The stack then shows a library under a call that is known to lead to an application function.
 * Returns that function, or 0. */
function_id hidden_callers_find(struct frames *frames, const function_id *callees, struct stack stack);
