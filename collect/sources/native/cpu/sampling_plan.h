/* Decides when and how fast the per-thread timers run. They cannot always run all the time, for two reasons:
 *
 * - The kernel starts and stops a thread's timer at each context switch, and copies it at each fork. That slows down
 * a process that does either very often. A disabled timer still costs a quarter as much, and a closed one nothing.
 * - A new thread's timer starts with a whole period, so a thread that exits sooner is never sampled.
 *
 * A duty cycle solves both: sample in bursts, for 1/N of the time, with 1/N of the period. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Times are in nanoseconds. */
struct sampling_needs {
    int64_t base_period; /* from --frequency */
    int64_t max_period;  /* what short-lived threads need; at most `base_period` */
    int64_t interval;    /* between snapshots */
    double timer_cost;   /* the cost of always-on timers, as a share of the process's CPU time */
};

struct sampling_plan {
    int64_t period;
    int64_t parts; /* N: a burst lasts 1/N of a cycle; with 1, sampling never pauses */
    int64_t cycle;
    bool close_between_bursts;
};

/* The most that the timers should cost while they are on, as a share of the process's CPU time. */
#define SAMPLING_PLAN_MAX_COST 0.02

struct sampling_plan sampling_plan_make(struct sampling_needs needs);
