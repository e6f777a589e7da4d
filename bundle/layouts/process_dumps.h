/* A log may hold the stack dumps of several processes: those of several pods, or of one that restarted. Comparing them
 * as snapshots of one process would show false growth, so each process gets its own target. */
#pragma once

#include "layouts/bundle_dir.h"

/* Each target keeps the process with the largest dump, and the others move to new targets, up to MAX_LOG_PROCESSES.
 * The members must have been assigned to targets. */
void process_dumps_split(struct bundle_dir *dir);
