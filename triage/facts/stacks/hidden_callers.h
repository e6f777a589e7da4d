/* Recovers a native function that unwinding skipped.
 *
 * Unwinding by frame pointers skips the caller of a library function that keeps no frame pointer, and a tail call hides
 * its caller from any unwinder. The stack then shows "main → memcpy" for "main → parse → memcpy". A direct call
 * instruction has only one target. So if other stacks show that this instruction in main calls parse, parse is put
 * back. */
#pragma once

#include "facts/stacks/function_table.h"

/* Returns, by frame, the only application function that its call instruction was seen to call, or 0. The array is
 * allocated in `arena`. Returns NULL if the application has no native code. */
function_id *hidden_callers_index(struct arena *arena, const struct function_table *table);

/* Returns the application function that is missing above the stack's library frames, or 0. */
function_id hidden_callers_find(const struct function_table *table, const function_id *callees, struct stack stack);
