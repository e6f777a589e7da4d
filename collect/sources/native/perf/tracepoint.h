/* The kernel's numbers for its tracepoints, which perf events go by. */
#pragma once

#include <stdint.h>

/* For a name such as "raw_syscalls/sys_exit". 0 where it can't be read, which takes root. */
uint64_t tracepoint_id(const char *name);
