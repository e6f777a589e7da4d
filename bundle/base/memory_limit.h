/* Enforces LIMIT_MEMORY. The heap is measured instead of counted, so what libraries allocate is included.
 *
 * The limit is soft: readers call memory_limit_check and stop cleanly. As a backstop for code that does not, the
 * process exits at twice the limit. Both functions are thread-safe. */
#pragma once

#include "base/error.h"

/* Returns an error if allocating `extra` more bytes would exceed the limit. It costs about one system call. */
struct error *memory_limit_check(size_t extra) MUST_USE;

/* base/alloc.c calls this before each allocation. At twice the limit, it prints a message and exits with status 2. */
void memory_limit_enforce(size_t size);
