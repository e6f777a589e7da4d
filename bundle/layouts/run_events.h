/* What a cprof bundle's manifest says happened to its targets, other than failed requests. */
#pragma once

#include "layouts/layout.h"

/* One entry of the manifest's `events`. */
void run_events_add_entry(struct bundle_target *target, const cJSON *entry);

/* The manifest's `command`, of a run that ended at `run_end`. */
void run_events_add_command(struct bundle_dir *site, struct bundle_target *target, const cJSON *command,
                            int64_t run_end);

/* The goroutine profiles that were taken well after they were asked for. The members must have the manifest's times. */
void run_events_add_delays(const struct bundle_dir *site);
