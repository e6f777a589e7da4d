/* The "process" object of system.json: one process's CPU time, memory, I/O, limits and fds. */
#pragma once

#include "system/procfs.h"

/* Empty if there is no such process. */
cJSON *process_stats_describe(struct arena *arena, pid_t pid);

/* How many cores its affinity mask allows. NaN if that is unknown. */
double process_stats_allowed_cores(pid_t pid);

enum { PROCESS_STATS_MAX_THREADS_READ = 1000 };

/* How long its live threads have waited for a core. NaN if it has more than PROCESS_STATS_MAX_THREADS_READ. */
double process_stats_run_queue_seconds(pid_t pid);
