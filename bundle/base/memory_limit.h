/* Keeps the heap within LIMIT_MEMORY. It is measured, not counted, so what libraries allocate is included.
 * Readers ask, and stop in good order. For code that does not, the process ends at twice the limit.
 * Any thread may call these. */
#pragma once

#include "base/error.h"

/* The refusal, if `more` bytes beside those in use would pass the limit. It costs about one system call. */
struct error *memory_limit_check(size_t more) MUST_USE;

/* For base/alloc.c, before each allocation. At twice the limit it says so, and exits with status 2. */
void memory_limit_enforce(size_t size);
