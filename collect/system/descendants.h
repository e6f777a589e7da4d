/* Finds a process's descendants, without reading every process on the host where that can be avoided. */
#pragma once

#include "system/procfs.h"

/* Appends each descendant of the processes in `tasks` once. Zombies are included, and the caller is not. */
void descendants_add(procfs_tasks *tasks);

/* The same, by reading every process on the host. descendants_add falls back to this. */
void descendants_add_by_scan(procfs_tasks *tasks);

/* A cheaper walk for frequent polling. It finds only the children of each main thread, never scans, and stops once
 * `tasks` has `max_tasks`. */
void descendants_add_by_main_threads(procfs_tasks *tasks, size_t max_tasks);
