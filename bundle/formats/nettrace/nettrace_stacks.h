/* A .NET process's stacks of addresses as stacks of methods, and what each says that its thread is doing. */
#pragma once

#include "formats/nettrace/nettrace_process.h"

enum nettrace_doing {
    DOING_UNKNOWN,
    DOING_WORK, /* in native code that does not wait */
    DOING_LOCK, /* from here on it waits */
    DOING_CONDITION,
    DOING_SLEEP,
    DOING_NETWORK,
    DOING_DISK,
    DOING_OTHER,
    DOING_COUNT
};

struct nettrace_stacks;

/* It borrows both, and is good until `process` next changes. */
struct nettrace_stacks *nettrace_stacks_new(struct nettrace *process, struct pool *pool);
void nettrace_stacks_free(struct nettrace_stacks *stacks);
DEFINE_AUTO(nettrace_stacks, nettrace_stacks_free)

enum nettrace_doing nettrace_stacks_doing(struct nettrace_stacks *stacks, uint32_t stack);

/* How sure it is that the samples ran, by all that is known of their stack. STAY_COUNT: they waited. */
enum nettrace_stay nettrace_stacks_stay(struct nettrace_stacks *stacks, struct nettrace_key sample);

/* Where `doing` is a wait, the stack ends in a frame that says so. */
stack_id nettrace_stacks_named(struct nettrace_stacks *stacks, uint32_t stack, enum nettrace_doing doing);

/* For a stack in the pool, which the kernel sampled. */
stack_id nettrace_stacks_from_native(struct nettrace_stacks *stacks, stack_id native);

/* Whether any stack so far had an address that no method holds. */
bool nettrace_stacks_lack_names(const struct nettrace_stacks *stacks);

static inline bool nettrace_stacks_is_wait(enum nettrace_doing doing) {
    return doing >= DOING_LOCK;
}
