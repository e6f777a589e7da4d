/* The default command, which diagnoses bundles.
 *
 * It checks its options and fills in a diagnose_job.h. One bundle is diagnosed in this process. Several go to batch.h,
 * which gives each a process of its own through process_pool.h. */
#pragma once

#include "commands/core/command.h"

extern const struct command diagnose_command;
