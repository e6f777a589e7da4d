/* kernel.log: the kernel's lines about OOM kills, for a service that was down at the start or died during the run. */
#pragma once

#include "sources/disk/disk.h"

struct kernel_log;

void kernel_log_describe(const struct target *target, struct dry_run_plan *plan);

/* Returns NULL if it does not apply to the target. */
struct kernel_log *kernel_log_open(struct target *target);

/* Remembers the pid and the name of the target's current process. */
void kernel_log_track_process(struct kernel_log *log);

/* Writes the file if the service has died, and frees `log`. */
void kernel_log_close(struct kernel_log *log, const struct service_activity *activity);
