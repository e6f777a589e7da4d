/* Samples of the kernel's cpu-clock, taken in the way that suits the process.
 *
 * Usually each thread has a timer. That slows down a process that switches threads very often, and misses threads that
 * end within one period. Such a process gets a timer on each CPU instead, which has neither fault. Where that is
 * refused, or child processes come and go, the threads' timers run in bursts: see sampling_plan.h. */
#pragma once

#include "sources/native/perf/recorder.h"

struct cpu_sampler;

/* Takes the records of every type. A sample stands for `cpu_ns`, and `recorder` has the tasks for its stack. */
typedef void cpu_sample_callback(void *context, struct recorder *recorder, const struct perf_record *record,
                                 int64_t cpu_ns);

/* Returns 0, or an errno for recorder_explain. It says by itself what it leaves out. */
int cpu_sampler_open(struct target *target, cpu_sample_callback *take, void *context, struct cpu_sampler **opened);
void cpu_sampler_free(struct cpu_sampler *sampler);

struct cpu_sampler_gaps {
    uint64_t lost;       /* samples, as the collector fell behind */
    double unsampled_ns; /* CPU time of threads that ran too briefly for a sample */
};

/* Hands over what has been sampled up to now. Returns what is missing from it since the last call. */
struct cpu_sampler_gaps cpu_sampler_drain(struct cpu_sampler *sampler);

void cpu_sampler_stop(struct cpu_sampler *sampler);
