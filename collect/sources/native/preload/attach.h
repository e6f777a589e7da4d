/* Connects the process to the collector's channel as the program loads. These are the sampler's only system calls:
 * a program may install a seccomp filter at any later time, and be killed for a call that it does not expect. */
#pragma once

#include <sys/types.h>

#include "sources/native/preload/channel.h"

/* NULL if there is no collector, or if attaching could harm the process. */
struct heap_channel *attach_channel(void);

/* The process's id, without a system call. It is 0 in a child that was made by clone and not by fork, which is then
 * not sampled. Valid once attach_channel has succeeded. */
pid_t attach_pid(void);
