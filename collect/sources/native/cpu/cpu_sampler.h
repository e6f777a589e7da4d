/* Samples the kernel's cpu-clock, and adapts the method to the process.
 *
 * It starts with a timer on each thread. That slows down a process with very many context switches, and misses
 * threads that exit within one period. A periodic review detects both, and changes to a timer on each CPU, which has
 * neither problem. If that is refused, or child processes keep starting and exiting, the per-thread timers run in
 * bursts instead: see sampling_plan.h. */
#pragma once

#include "sources/native/perf/recorder.h"

struct cpu_sampler;

/* Gets records of every type. A sample stands for `cpu_ns` of CPU time, and `recorder` has the task table for its
 * stack. */
typedef void cpu_sample_callback(void *context, struct recorder *recorder, const struct perf_record *record,
                                 int64_t cpu_ns);

/* Returns 0, or an errno for recorder_explain. It reports partial coverage to the target itself. */
int cpu_sampler_open(struct target *target, cpu_sample_callback *on_record, void *context, struct cpu_sampler **out);
void cpu_sampler_free(struct cpu_sampler *sampler);

struct cpu_sampler_gaps {
    uint64_t lost;       /* samples lost because the collector fell behind */
    double unsampled_ns; /* CPU time of threads that ran too briefly for a sample */
};

/* Delivers the samples so far. Returns what was missed since the previous call. */
struct cpu_sampler_gaps cpu_sampler_drain(struct cpu_sampler *sampler);

void cpu_sampler_stop(struct cpu_sampler *sampler);
