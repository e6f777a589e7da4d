#include "sources/dotnet/dotnet_perf_map.h"

#include <unistd.h>

enum { MAP_WITHOUT_JIT_DUMP = 3 };

/* The command came with .NET 8. It can crash a runtime that is still starting (dotnet/runtime#122472), and the first
 * releases of .NET 10 can deadlock while the map is on (dotnet/runtime#128401). */
static bool is_safe(const struct ipc_process *process) {
    enum { FIRST_MAJOR = 8, BUGGY_MAJOR = 10, FIXED_PATCH = 12 };
    return process->has_started && process->major >= FIRST_MAJOR &&
           (process->major != BUGGY_MAJOR || process->patch >= FIXED_PATCH);
}

/* The rundown names the same methods, so a failure here loses nothing. */
void dotnet_perf_map_write(struct dotnet_perf_map *map, struct loop *loop, const struct diagnostics_socket *diagnostics,
                           const struct ipc_process *process) {
    if (!is_safe(process) || !perf_map_file_claim(&map->file, diagnostics->pid))
        return;
    AUTO_BUFFER enable = {0}, disable = {0};
    ipc_request(&enable, IPC_ENABLE_PERF_MAP, MAP_WITHOUT_JIT_DUMP, 4);
    ipc_request(&disable, IPC_DISABLE_PERF_MAP, 0, 0);
    AUTO(error) err = ipc_call_start(&map->enable, loop, diagnostics, buffer_bytes(&enable));
    if (!err)
        err = ipc_call_start(&map->disable, loop, diagnostics, buffer_bytes(&disable));
}

void dotnet_perf_map_remove(struct dotnet_perf_map *map) {
    ipc_call_close(&map->enable);
    ipc_call_close(&map->disable);
    if (!map->file.name)
        return;
    AUTO_FREE char *images = xasprintf("perfinfo%s", map->file.name + strlen("perf")); /* .NET 8 writes this too */
    unlinkat(map->file.tmp_fd, images, 0);
    perf_map_file_remove(&map->file);
}
