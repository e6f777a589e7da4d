/* CPU samples from a timer on each of a target's threads, which new threads and children inherit. They follow a
 * sampling_plan. The kernel also counts how long each timer has run, which shows how much time got no sample. */
#pragma once

#include "sources/native/cpu/cpu_sampler.h"
#include "sources/native/cpu/sampling_plan.h"

struct thread_timers;

/* Totals since the timers were opened. In bursts, all but `lost` are scaled up to the whole time. */
struct thread_timer_totals {
    double cpu_ns; /* it may lag while no thread ends */
    double unsampled_ns;
    double exits; /* of threads and processes */
    uint64_t lost;
};

/* They start without bursts, at the event's period. Returns 0, or an errno for recorder_explain. */
int thread_timers_open(struct target *target, struct perf_event_attr event, cpu_sample_callback *on_record,
                       void *context, struct thread_timers **out);

/* Accepts NULL. */
void thread_timers_free(struct thread_timers *timers);

void thread_timers_set_plan(struct thread_timers *timers, struct sampling_plan plan);

/* Delivers the samples so far. */
struct thread_timer_totals thread_timers_drain(struct thread_timers *timers);

/* Afterwards, they may only be drained and freed. */
void thread_timers_stop(struct thread_timers *timers);

/* The threads that could not be given a timer. */
size_t thread_timers_missed(const struct thread_timers *timers);
