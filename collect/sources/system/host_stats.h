/* The machine's own figures. Each function adds its keys to a snapshot. */
#pragma once

#include "base/arena.h"
#include "parse/json.h"
#include "sources/system/blocking_call.h"

/* Its name, CPU, load, memory, pressure, disks and network. */
void host_stats_add_counters(cJSON *snapshot, struct arena *arena);

void host_stats_add_filesystems(cJSON *snapshot, struct arena *arena, struct blocking_call_runner *prober);
