/* Samples of the kernel's cpu-clock, taken in the way that costs the process least.
 *
 * Usually each thread has a timer, which children inherit. But the kernel starts and stops that timer at each thread
 * switch, which in a virtual machine can take a fifth of a process's speed. Such a process gets a timer on each CPU
 * instead, which costs nothing at a switch; or where that is refused, it is sampled only a part of the time. */
#pragma once

#include "sources/native/recorder.h"

struct sampler;

/* `sample` stands for that many nanoseconds. */
typedef void sampler_take(void *context, const struct perf_record *record, struct sample sample, int64_t worth);

/* Returns 0, or an errno for recorder_explain. It says by itself what it leaves out. */
int sampler_open(struct target *target, sampler_take *take, void *context, struct sampler **opened);
void sampler_free(struct sampler *sampler);

/* Hands over what has been sampled up to now. Returns how many samples were lost since the last call. */
uint64_t sampler_drain(struct sampler *sampler);

void sampler_stop(struct sampler *sampler);

/* Whether sampling would slow the process down even in turns. It may watch it for a moment, and blocks meanwhile. */
bool sampler_would_harm(struct target *target);
