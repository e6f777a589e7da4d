/* Loads bpf/pid_filter.bpf.c, which makes a per-CPU perf event sample only the given processes. The kernel drops
 * other ticks before it copies anything. It needs Linux 5.7, and root or CAP_BPF with CAP_PERFMON. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* Returns the program's fd, or -1. */
int pid_filter_load(const pid_t *pids, size_t count);
