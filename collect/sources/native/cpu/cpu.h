/* The cpu folder makes a CPU profile for each interval, from samples of the kernel's cpu-clock.
 *
 * cpu_profile.c is the source. It adds each sample from cpu_sampler to the profile, after spin_detector has marked
 * busy-waiting. cpu_sampler chooses between per-thread timers (thread_timers, with a duty cycle from sampling_plan) and
 * per-CPU timers (with pid_filter). If perf events are refused, proc_cpu_time supplies CPU times without stacks. */
#pragma once

#include "sources/source.h"

extern const struct source native_cpu_source;
