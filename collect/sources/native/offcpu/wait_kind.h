/* Classifies what a blocked thread waits for, by the kernel and system library functions on its stack. */
#pragma once

#include "model/stack_rewrite.h"
#include "model/wait_marker.h"

struct wait_kinds;

/* It lives in `arena`, and borrows `pool`. */
struct wait_kinds *wait_kind_new(struct arena *arena, struct pool *pool);

enum wait_kind wait_kind_of(struct wait_kinds *kinds, struct stack stack);
