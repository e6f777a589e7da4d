/* Where a goroutine stands, and what it waits for there. */
#pragma once

#include "facts/stacks/code.h"

struct stop {
    const struct wait *wait; /* never NULL */
    function_id site;        /* what asked for the lock or pool; else the innermost own frame, or the root */
    uint32_t line;
    size_t depth;   /* of the site's frame, from the leaf */
    uint64_t queue; /* equal for goroutines that wait in one place, or for one type's locks */
};

/* The wait of one that waits for nothing but a processor. */
extern const struct wait stops_running;

/* `state` is what a dump says that it is doing, or NULL. */
struct stop stops_find(struct code *code, const struct roles *roles, stack_id id, const char *state);

static inline bool stops_is_lock(const struct wait *wait) {
    return wait->class >= WAIT_LOCK;
}
