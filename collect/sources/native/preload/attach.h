/* Connects the process to the collector's channel while the program loads. The library makes no system call after
 * this, because the program may later install a seccomp filter that kills it for an unexpected one. */
#pragma once

#include <sys/types.h>

#include "sources/native/preload/channel.h"

/* NULL if there is no collector, or if attaching could harm the process. */
struct heap_channel *attach_channel(void);

/* The process's pid, without a system call. It is 0 in a child that was made by clone and not by fork, and such a
 * child is not sampled. Valid once attach_channel has succeeded. */
pid_t attach_pid(void);
