/* Moves evidence from one pool to another. A pool is not thread-safe, so a file that is decoded on a worker thread gets
 * its own, and the result is imported into the bundle's pool afterwards. */
#pragma once

#include "model/evidence.h"

/* Adds everything in `from` to `into`, and updates the ids and strings in `evidence`, after which `from` can be freed.
 * The evidence must not have been finished, and its profiles must have their stacks. `file` pointers are unchanged. */
void pool_import(struct pool *into, const struct pool *from, struct evidence *evidence);
