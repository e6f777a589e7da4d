/* The machine's own statistics. Each function adds its keys to a snapshot. */
#pragma once

#include "base/arena.h"
#include "parse/json.h"
#include "system/blocking_call.h"

/* Adds the host name, and the CPU, load, memory, pressure, disk and network counters. */
void host_stats_add_counters(cJSON *snapshot, struct arena *arena);

void host_stats_add_filesystems(cJSON *snapshot, struct arena *arena, struct blocking_call_runner *runner);
