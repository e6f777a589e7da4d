/* What a blocked thread waits for, by the kernel's and the system libraries' functions on its stack. */
#pragma once

#include "model/stack_rewrite.h"

enum wait_kind {
    WAIT_KIND_OTHER,
    WAIT_KIND_LOCK,
    WAIT_KIND_CONDITION,
    WAIT_KIND_DISK,
    WAIT_KIND_NETWORK,
    WAIT_KIND_SLEEP,
    WAIT_KIND_COUNT
};

struct wait_kinds;

/* It lives in `arena`, and borrows `pool`. */
struct wait_kinds *wait_kind_new(struct arena *arena, struct pool *pool);

enum wait_kind wait_kind_of(struct wait_kinds *kinds, struct stack stack);

/* The stack with a leaf that names the kind, such as "[lock]", so that every view shows the split. */
stack_id wait_kind_mark(struct wait_kinds *kinds, struct stack stack, enum wait_kind kind);
