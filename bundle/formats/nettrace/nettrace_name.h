/* Turns the method names that the C# compiler generates back into those that the author wrote. */
#pragma once

#include "base/buffer.h"

/* Appends the name for a type and a method, as the runtime reports them. Type arguments are dropped.
 *
 *     "Shop.Cart+<Add>d__3", "MoveNext"    gives    Shop.Cart.Add
 *     "Shop.Cart+<>c", "<Add>b__3_1"       gives    Shop.Cart.Add.lambda1
 *
 * The frame roles in rules/ match these names. */
void nettrace_name_add(struct buffer *out, struct bytes type, struct bytes method);

/* The same for a perf map's "void [Shop] Shop.Cart::Add(int32)[Optimized]". Returns false for any other form. */
bool nettrace_name_add_from_perf_map(struct buffer *out, struct bytes mapped);
