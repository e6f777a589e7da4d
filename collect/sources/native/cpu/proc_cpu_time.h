/* CPU time by thread, from /proc: what is left where perf events are refused. It has no functions, so a sample's
 * stack is the thread's name under "[user]" or "[kernel]". */
#pragma once

#include "sources/native/native.h"

struct proc_cpu_time;

/* Time counts from here. */
struct proc_cpu_time *proc_cpu_time_new(struct target *target, int64_t period);
void proc_cpu_time_free(struct proc_cpu_time *ticks);

/* Adds what each thread has used since the last call, as a count of periods and in nanoseconds. */
void proc_cpu_time_add(struct proc_cpu_time *ticks, struct profile *profile);
