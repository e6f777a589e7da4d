/* The CPU profiles that count, which the cpu tables share. */
#pragma once

#include "facts/history.h"

/* The row of the table `cpu`. */
struct cpu_row {
    double time, covered, windows, cores, profile_cores, counter_cores, gc_share, own_share;
    const char *file;

    struct history history; /* in the profiles' own unit */
    weighted_list stacks;   /* in the history's order, over all windows */
    double total;           /* in that unit too, with the capture's own work */
    double seconds_per_unit;
};

/* NULL where there is none to judge; `missing` then says why. */
const struct cpu_row *cpu_summary(struct facts *facts, struct rows *missing);

/* What a stack's time goes to below its last own frame, and the frame that says so; or NULL. */
const char *cpu_work_of(struct code *code, stack_id stack, function_id *frame);
