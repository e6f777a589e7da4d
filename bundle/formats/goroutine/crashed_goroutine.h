/* Heuristics that pick the goroutine, and the part of its stack, that show why a Go process crashed. */
#pragma once

#include "formats/goroutine/goroutine_profiles.h"

/* Returns the calls from where the first panic began. This drops deferred functions, which may have panicked again. */
struct bytes crashed_goroutine_from_panic(struct bytes calls);

/* Whether the goroutine was on a thread when the runtime stopped, so that it can be the one that crashed. */
bool crashed_goroutine_was_executing(const struct parsed_goroutine *goroutine);

/* Returns the size that the goroutine passed to the allocator, or 0. */
int64_t crashed_goroutine_allocation(const struct parsed_goroutine *goroutine);

/* Rank how well the goroutine explains a deadlock, or the hang of one of `tests`, such as "TestCart TestCart/empty".
 * Higher is better, and 0 means not at all. */
unsigned crashed_goroutine_rank_deadlock(const struct parsed_goroutine *goroutine);
unsigned crashed_goroutine_rank_test(const struct parsed_goroutine *goroutine, struct bytes tests);

/* The name of the test function that the goroutine runs, without its package; or empty. */
struct bytes crashed_goroutine_test_name(const struct parsed_goroutine *goroutine);

bool crashed_goroutine_pins_os_thread(const struct parsed_goroutine *goroutine);
