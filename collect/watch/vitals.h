/* The figures that /proc and /sys give of a target on this machine, at no cost to it. */
#pragma once

#include "run/target.h"
#include "watch/figure.h"

struct vitals_process {
    pid_t pid;
    double started_s, cpu_s;
};

/* What the reading before has seen. Zero it to start. */
struct vitals {
    VEC(struct vitals_process) processes;
    double uptime_s, machine_cpu_s;
};

/* Reads the target's process, with its descendants if it has no address; or the machine, if it has neither. What is
 * dear to read is left out unless it is `wanted`. `up` says whether the process is there. */
struct figures vitals_read(struct vitals *vitals, const struct target *target, figure_set wanted);

void vitals_free(struct vitals *vitals);
