/* What a stack waits for, and in which function. The same for every runtime and every kind of profile. */
#pragma once

#include "facts/stacks/frames.h"

struct wait_site {
    const struct wait_reason *wait; /* never NULL */
    /* For a lock, the function that asked for it. For a pool, the pool's own function. For any other wait, the
     * innermost application function, or else the root. */
    function_id function;
    uint32_t line;
    size_t depth;   /* of that function's frame, from the leaf */
    uint64_t group; /* equal for those that wait in one place, or for the locks of one type */
};

/* The wait of a thread that waits for nothing but a processor. */
extern const struct wait_reason wait_running;

/* `state` is what a dump says that the thread is doing, or NULL. */
struct wait_site wait_site_find(struct frames *frames, stack_id id, const char *state);

/* A sample's state, for wait_site_find. It is "unknown" in Go's `debug=1` text, which leaves out the runtime's frames.
 */
const char *wait_site_state(const struct profile *profile, labels_id labels);

static inline bool wait_is_lock(const struct wait_reason *wait) {
    return wait->class >= WAIT_LOCK;
}

static inline bool wait_is_brief(const struct wait_reason *wait) {
    return wait->class >= WAIT_CALL;
}
