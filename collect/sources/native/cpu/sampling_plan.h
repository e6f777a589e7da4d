/* When and how fast the per-thread timers run. Two things keep them from simply running all the time:
 *
 * - The kernel starts and stops a thread's timer at each context switch, and copies it at each fork. That costs a
 *   process that does either very often. A disabled timer still costs a quarter as much, and a closed one nothing.
 * - A new thread's timer starts with a whole period, so a thread that ends sooner is never sampled.
 *
 * The answer to both is to sample in bursts: for one part in N of the time, with an Nth of the period. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Times are in nanoseconds. */
struct sampling_needs {
    int64_t base_period; /* from --frequency */
    int64_t max_period;  /* what short-lived threads need; at most `base_period` */
    int64_t interval;    /* between snapshots */
    double timer_cost;   /* of timers that are always on, as a share of the process's CPU time */
};

struct sampling_plan {
    int64_t period;
    int64_t parts; /* a burst takes one of a cycle's parts; with 1, sampling never pauses */
    int64_t cycle;
    bool close_between_bursts;
};

/* The most that the timers should cost while they are on, as a share of the process's CPU time. */
#define SAMPLING_PLAN_MAX_COST 0.02

struct sampling_plan sampling_plan_make(struct sampling_needs needs);
