/* Reads what happened to each target during the run from a cprof manifest. For outages, see failed_requests.h. */
#pragma once

#include "layouts/bundle_dir.h"

/* Adds one entry of the manifest's `events`. */
void run_events_add_entry(struct bundle_target *target, const cJSON *entry);

/* Adds how the manifest's `command` ended. `run_end` is the time to use if it has none. */
void run_events_add_command(struct bundle_dir *dir, struct bundle_target *target, const cJSON *command,
                            int64_t run_end);

/* Adds an event for each goroutine profile that was taken well after it was requested. The members' times must be those
 * of the manifest. */
void run_events_add_delays(const struct bundle_dir *dir);
