/* Has the runtime write /tmp/perf-PID.map, in which the native sampler finds the names of compiled methods. */
#pragma once

#include "sources/dotnet/call.h"
#include "sources/system/perf_map_file.h"

/* Zero it to start. */
struct perf_map {
    struct call enable, disable;
    struct perf_map_file file;
};

/* Turns the map on and at once off again, which leaves a file of all that has been compiled so far, and nothing on
 * if the collector is killed. It does nothing where the map is on already, or where this runtime isn't safe with it. */
void perf_map_write(struct perf_map *map, struct loop *loop, const struct diagnostics *diagnostics,
                    const struct ipc_process *process);

static inline bool perf_map_is_busy(const struct perf_map *map) {
    return call_is_open(&map->disable);
}

void perf_map_remove(struct perf_map *map);
