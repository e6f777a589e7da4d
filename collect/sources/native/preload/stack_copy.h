/* Copies the top of the calling thread's stack. It makes no system call, so it cannot survive a bad read, and reads
 * only memory that is certainly mapped. That is up to the end of the stack where that is known. Otherwise, as in a
 * coroutine, it is up to the end of the page that holds the allocating function's frame. */
#pragma once

#include "sources/native/preload/channel.h"

/* Call it once, as the program loads. */
void stack_copy_init(void);

/* The copy starts at the caller's frame. `program_frame` is an address in the frame that called the allocator. */
void stack_copy(struct channel_stack *copy, const void *program_frame);
