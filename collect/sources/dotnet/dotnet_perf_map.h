/* Has the runtime write /tmp/perf-PID.map, in which the native sampler finds the names of compiled methods. */
#pragma once

#include "sources/dotnet/ipc_call.h"
#include "sources/system/perf_map_file.h"

/* Zero it to start. */
struct dotnet_perf_map {
    struct ipc_call enable, disable;
    struct perf_map_file file;
};

/* Turns the map on and at once off again, which leaves a file of all that has been compiled so far, and nothing on
 * if the collector is killed. It does nothing where the map is on already, or where this runtime isn't safe with it. */
void dotnet_perf_map_write(struct dotnet_perf_map *map, struct loop *loop, const struct diagnostics_socket *diagnostics,
                           const struct ipc_process *process);

static inline bool dotnet_perf_map_is_busy(const struct dotnet_perf_map *map) {
    return ipc_call_is_open(&map->disable);
}

void dotnet_perf_map_remove(struct dotnet_perf_map *map);
