/* Turns the stacks of a .NET process from addresses into frames in the pool, and classifies what a thread with each
 * stack is doing. Results are cached by stack. */
#pragma once

#include "formats/nettrace/nettrace_calls.h"

struct nettrace_stacks;

/* Borrows both arguments. The result is valid until `process` changes. */
struct nettrace_stacks *nettrace_stacks_new(struct nettrace *process, struct pool *pool);
void nettrace_stacks_free(struct nettrace_stacks *stacks);
DEFINE_AUTO(nettrace_stacks, nettrace_stacks_free)

enum nettrace_activity nettrace_stacks_activity(struct nettrace_stacks *stacks, uint32_t stack);

/* Refines the run class of some samples with all that is known about their stack. RUN_CLASS_COUNT means a
 * known wait. */
enum nettrace_run_class nettrace_stacks_run_class(struct nettrace_stacks *stacks, struct nettrace_key sample);

/* Returns the stack in the pool. If `activity` is a wait, the stack ends in a wait marker. */
stack_id nettrace_stacks_publish(struct nettrace_stacks *stacks, uint32_t stack, enum nettrace_activity activity);

/* Rewrites the managed frames of a stack that the kernel sampled. */
stack_id nettrace_stacks_from_native(struct nettrace_stacks *stacks, stack_id native);

/* Whether any stack so far had an address that is in no known method. */
bool nettrace_stacks_has_missing_names(const struct nettrace_stacks *stacks);

static inline bool nettrace_stacks_is_wait(enum nettrace_activity activity) {
    return activity >= THREAD_ACTIVITY_LOCK;
}
