/* One process in detail. */
#pragma once

#include "sources/system/procfs.h"

/* Empty if there is no such process. */
cJSON *process_stats_describe(struct arena *arena, pid_t pid);

enum { PROCESS_STATS_MAX_THREADS_READ = 1000 };

/* How long its living threads have waited for a core. NaN if it has more than PROCESS_STATS_MAX_THREADS_READ. */
double process_stats_run_queue_seconds(pid_t pid);
