/* A .NET process's stacks of addresses as stacks of methods, and what each says that its thread is doing. */
#pragma once

#include "formats/nettrace/nettrace_process.h"

enum nettrace_activity {
    THREAD_ACTIVITY_UNKNOWN,
    THREAD_ACTIVITY_WORK, /* in native code that does not wait */
    THREAD_ACTIVITY_LOCK, /* from here on it waits */
    THREAD_ACTIVITY_CONDITION,
    THREAD_ACTIVITY_SLEEP,
    THREAD_ACTIVITY_NETWORK,
    THREAD_ACTIVITY_DISK,
    THREAD_ACTIVITY_OTHER,
    THREAD_ACTIVITY_COUNT
};

struct nettrace_stacks;

/* It borrows both, and is good until `process` next changes. */
struct nettrace_stacks *nettrace_stacks_new(struct nettrace *process, struct pool *pool);
void nettrace_stacks_free(struct nettrace_stacks *stacks);
DEFINE_AUTO(nettrace_stacks, nettrace_stacks_free)

enum nettrace_activity nettrace_stacks_activity(struct nettrace_stacks *stacks, uint32_t stack);

/* How sure it is that the samples ran, by all that is known of their stack. RUN_CLASS_COUNT: they waited. */
enum nettrace_run_class nettrace_stacks_run_class(struct nettrace_stacks *stacks, struct nettrace_key sample);

/* Where `doing` is a wait, the stack ends in a frame that says so. */
stack_id nettrace_stacks_publish(struct nettrace_stacks *stacks, uint32_t stack, enum nettrace_activity doing);

/* For a stack in the pool, which the kernel sampled. */
stack_id nettrace_stacks_from_native(struct nettrace_stacks *stacks, stack_id native);

/* Whether any stack so far had an address that no method holds. */
bool nettrace_stacks_has_missing_names(const struct nettrace_stacks *stacks);

static inline bool nettrace_stacks_is_wait(enum nettrace_activity doing) {
    return doing >= THREAD_ACTIVITY_LOCK;
}
