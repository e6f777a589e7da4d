/* Heuristics that pick the goroutine, and the part of its stack, that show why a Go process crashed. */
#pragma once

#include "formats/goroutine/goroutine_profiles.h"

/* Returns the calls from where the first panic began. This drops deferred functions, which may have panicked again. */
struct bytes go_crash_stack_from_panic(struct bytes calls);

/* Whether the goroutine was on a thread when the runtime stopped, so that it can be the one that crashed. */
bool go_crash_stack_was_executing(const struct parsed_goroutine *goroutine);

/* Returns the size that the goroutine passed to the allocator, or 0. */
int64_t go_crash_stack_allocation(const struct parsed_goroutine *goroutine);

/* Rank how well the goroutine explains a deadlock, or the hang of one of `tests`, such as "TestCart TestCart/empty".
 * Higher is better, and 0 means not at all. */
unsigned go_crash_stack_rank_deadlock(const struct parsed_goroutine *goroutine);
unsigned go_crash_stack_rank_test(const struct parsed_goroutine *goroutine, struct bytes tests);

/* The name of the test function that the goroutine runs, without its package; or empty. */
struct bytes go_crash_stack_test_name(const struct parsed_goroutine *goroutine);

bool go_crash_stack_holds_thread(const struct parsed_goroutine *goroutine);
