/* Finds a process's descendants, without reading every process on the host where that can be avoided. */
#pragma once

#include "sources/system/procfs.h"

/* Appends the descendants of the processes in `tasks`, each once. Zombies are included, and the caller itself is not.
 */
void descendants_add(procfs_tasks *tasks);

/* The same by reading every process, which is the fallback of descendants_add. */
void descendants_add_by_scan(procfs_tasks *tasks);
