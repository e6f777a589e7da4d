/* Looks up the ids by which perf_event_open selects tracepoints. */
#pragma once

#include <stdint.h>

/* Takes a name such as "raw_syscalls/sys_exit". Returns 0 if tracefs cannot be read, which needs root. */
uint64_t tracepoint_id(const char *name);
