/* The figures that /proc and /sys give of a target on this machine, at no cost to it. */
#pragma once

#include "core/target.h"
#include "watch/builtin_metric.h"

struct proc_metrics_process {
    pid_t pid;
    double started_s, cpu_s;
};

/* What the reading before has seen. Zero it to start. */
struct proc_metrics {
    VEC(struct proc_metrics_process) processes;
    double uptime_s, machine_cpu_s;
};

/* Reads the target's process, with its descendants if it has no address; or the machine, if it has neither. What is
 * dear to read is left out unless it is `wanted`. `up` says whether the process is there. */
struct builtin_values proc_metrics_read(struct proc_metrics *vitals, const struct target *target,
                                        builtin_metric_set wanted);

void proc_metrics_free(struct proc_metrics *vitals);
