/* Reads the built-in metrics of a target on this machine from /proc and /sys, which costs the target nothing. */
#pragma once

#include "core/target.h"
#include "watch/builtin_metric.h"

struct process_cpu_time {
    pid_t pid;
    double started_s, cpu_s;
};

/* The previous reading, for the rates. Zero it to start. */
struct proc_metrics {
    VEC(struct process_cpu_time) processes;
    double uptime_s, machine_cpu_s;
};

/* Reads the target's process, with its descendants unless it is a Go service; or the whole machine, for a target with
 * no process and no address. Expensive metrics are read only if they are `wanted`. `up` says whether the process
 * exists. */
struct builtin_values proc_metrics_read(struct proc_metrics *state, const struct target *target,
                                        builtin_metric_set wanted);

void proc_metrics_free(struct proc_metrics *state);
