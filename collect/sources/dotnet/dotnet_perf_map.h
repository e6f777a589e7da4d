/* Asks the runtime to write /tmp/perf-PID.map, from which the native sampler gets the names of JIT-compiled methods. */
#pragma once

#include "sources/dotnet/ipc_call.h"
#include "system/perf_map_file.h"

/* Zero it to start. */
struct dotnet_perf_map {
    struct ipc_call enable, disable;
    struct perf_map_file file;
};

/* Enables the map and disables it again at once. That leaves a file with all methods compiled so far, and leaves
 * nothing enabled if the collector is killed. It does nothing if the map is already on, or if it is unsafe in this
 * version of the runtime. */
void dotnet_perf_map_write(struct dotnet_perf_map *map, struct loop *loop, const struct diagnostics_socket *diagnostics,
                           const struct ipc_process *process);

static inline bool dotnet_perf_map_is_busy(const struct dotnet_perf_map *map) {
    return ipc_call_is_open(&map->disable);
}

void dotnet_perf_map_remove(struct dotnet_perf_map *map);
