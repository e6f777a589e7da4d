/* What top would show: the processes and threads that used most CPU since the last look, and those with most memory. */
#pragma once

#include <sys/types.h>

#include "base/interner.h"
#include "base/vec.h"
#include "parse/json.h"

/* The CPU time of every task at the last look. Zero it to start. */
struct top_tasks {
    struct interner *tasks;
    VEC(double) cpu_s;
    double uptime_s;
};

void top_tasks_release(struct top_tasks *busiest);

/* Adds "busiest" to a snapshot. The threads are those of the listed processes, among which `target` always is. */
void top_tasks_add(cJSON *snapshot, struct top_tasks *last, double uptime_s, pid_t target);
