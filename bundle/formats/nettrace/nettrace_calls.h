/* Resolves one stack of a .NET process at a time into method calls, and interprets their names: whether the thread is
 * waiting, and which frames are artifacts of async methods or of inlining. */
#pragma once

#include "formats/nettrace/nettrace_process.h"

enum nettrace_activity {
    THREAD_ACTIVITY_UNKNOWN,
    THREAD_ACTIVITY_WORK, /* in native code that does not wait */
    THREAD_ACTIVITY_LOCK, /* this and all that follow are waits */
    THREAD_ACTIVITY_CONDITION,
    THREAD_ACTIVITY_SLEEP,
    THREAD_ACTIVITY_NETWORK,
    THREAD_ACTIVITY_DISK,
    THREAD_ACTIVITY_OTHER,
    THREAD_ACTIVITY_COUNT
};

struct nettrace_call {
    struct bytes name; /* empty if the address is in no known method */
    uint64_t address;
    bool is_state_machine; /* of an async method or an iterator */
    frame_id native;       /* set for unmanaged code that the kernel sampled */
};

struct nettrace_calls {
    const struct nettrace *process;
    VEC(struct nettrace_call) list; /* the current stack, leaf first */
    bool has_missing_names;         /* in any stack so far */

    struct interner *callers;  /* the methods that ASP.NET Core generates to call endpoints */
    VEC(struct bytes) callees; /* by caller */
    struct buffer name;
};

/* The process's methods must be sorted. */
void nettrace_calls_init(struct nettrace_calls *calls, const struct nettrace *process);
void nettrace_calls_free(struct nettrace_calls *calls);

/* Fills in the name of the method that contains `address`. Returns false if there is none. */
bool nettrace_calls_lookup(const struct nettrace_calls *calls, uint64_t address, struct nettrace_call *call);

/* Makes `stack`, an id in the process's `stacks`, the current stack. */
void nettrace_calls_load(struct nettrace_calls *calls, uint32_t stack);

/* What a thread with the current stack is doing. */
enum nettrace_activity nettrace_calls_activity(const struct nettrace_calls *calls);

/* Names an inlined endpoint, and removes the frames that async methods add. */
void nettrace_calls_simplify(struct nettrace_calls *calls);
