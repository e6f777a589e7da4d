/* What a stack waits for, and in which function. The same for every runtime and every kind of profile. */
#pragma once

#include "facts/stacks/frames.h"

struct wait_site {
    const struct wait_reason *wait; /* never NULL */
    /* For a lock, the function that tries to take it. For a pool, the pool's own function. For any other wait, the
     * innermost application function, or the root if there is none. */
    function_id function;
    uint32_t line;
    size_t depth;   /* of that function's frame, from the leaf */
    uint64_t group; /* equal for stacks that wait in the same place, or for the locks of one type */
};

/* Stands for a thread that is running, or waits only for a CPU. */
extern const struct wait_reason wait_running;

/* `state` is the thread's state in a dump, or NULL. */
struct wait_site wait_site_find(struct frames *frames, stack_id id, const char *state);

/* A sample's state, for wait_site_find. Go's `debug=1` text omits the runtime's frames, so its state is "unknown". */
const char *wait_site_state(const struct profile *profile, labels_id labels);

static inline bool wait_is_lock(const struct wait_reason *wait) {
    return wait->class >= WAIT_LOCK;
}

static inline bool wait_is_brief(const struct wait_reason *wait) {
    return wait->class >= WAIT_CALL;
}
