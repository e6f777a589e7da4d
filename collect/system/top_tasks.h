/* What top would show: the processes and threads that used the most CPU since the previous scan, and the processes
 * with the most memory. */
#pragma once

#include <sys/types.h>

#include "base/interner.h"
#include "base/vec.h"
#include "parse/json.h"

/* The CPU time of every task at the previous scan. Zero it to start. */
struct top_tasks {
    struct interner *tasks;
    VEC(double) cpu_s;
    double uptime_s;
};

void top_tasks_release(struct top_tasks *top);

/* Adds "busiest" to a snapshot. `target` is always among the listed processes, and only their threads are examined. */
void top_tasks_add(cJSON *snapshot, struct top_tasks *last, double uptime_s, pid_t target);
