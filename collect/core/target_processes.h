/* Lists the processes that belong to a target on this machine. */
#pragma once

#include "core/target.h"
#include "system/procfs.h"

/* Fills `tasks`, which must be empty, with the target's process, if it still exists, and then its descendants; or with
 * every process for --all-processes. A process that was listed once stays listed after its parent has exited. */
void target_processes_list(struct target *target, procfs_tasks *tasks);
