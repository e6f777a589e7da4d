/* The stack of a thread that is blocked, read from outside while it stays so. The kernel tells only its stack pointer
 * and its pc, which is enough without stopping it. */
#pragma once

#include "symbols/address_space.h"

/* Copies up to `size` bytes of a process's memory, and returns how many. */
size_t remote_read(pid_t tid, uint64_t address, void *into, size_t size);

/* Appends the frames, leaf first, and says whether they reach the root. `stack` is a copy from `stack_pointer` up. */
bool remote_unwind(struct address_space *space, pid_t tid, uint64_t pc, uint64_t stack_pointer, struct bytes stack,
                   frame_list *out);
