/* CPU time by thread from /proc, as a fallback when perf events are refused. It has no functions: a sample's stack
 * is the leaf "[user]" or "[kernel]" under the thread's name. */
#pragma once

#include "sources/native/native.h"

struct proc_cpu_time;

/* Time is counted from this call on. */
struct proc_cpu_time *proc_cpu_time_new(struct target *target, int64_t period);
void proc_cpu_time_free(struct proc_cpu_time *times);

/* Adds the time that each thread has used since the previous call, in periods and in nanoseconds. */
void proc_cpu_time_add(struct proc_cpu_time *times, struct profile *profile);
