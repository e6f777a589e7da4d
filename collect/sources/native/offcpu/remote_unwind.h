/* Unwinds a blocked thread from outside, without ptrace. /proc gives only its stack pointer and its pc, and the rest
 * is read from its memory. */
#pragma once

#include "symbols/address_space.h"

/* Appends the frames, leaf first, and returns whether they reach the root. `stack` is a copy from `stack_pointer`
 * up. */
bool remote_unwind(struct address_space *space, pid_t tid, uint64_t pc, uint64_t stack_pointer, struct bytes stack,
                   frame_list *out);
