/* A BPF program that makes a whole CPU's perf event sample only some processes. The kernel drops the other ticks
 * before it has copied anything. It takes Linux 5.7, and root or CAP_BPF with CAP_PERFMON. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* A descriptor, or -1. */
int pid_filter_load(const pid_t *pids, size_t count);
