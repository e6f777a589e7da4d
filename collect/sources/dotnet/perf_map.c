#include "sources/dotnet/perf_map.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "paths/reach.h"
#include "sources/system/procfs.h"
#include "sources/system/sockets.h"

enum { MAP_WITHOUT_JIT_DUMP = 3 };

/* The command came with .NET 8. It can crash a runtime that is still starting (dotnet/runtime#122472), and the first
 * releases of .NET 10 can deadlock while the map is on (dotnet/runtime#128401). */
static bool is_safe(const struct ipc_process *process) {
    enum { FIRST_MAJOR = 8, TROUBLED_MAJOR = 10, MENDED_PATCH = 12 };
    return process->has_started && process->major >= FIRST_MAJOR &&
           (process->major != TROUBLED_MAJOR || process->patch >= MENDED_PATCH);
}

/* Turning the map off would end a JIT dump too. */
static bool is_map_or_dump(void *context, struct bytes description) {
    (void)context;
    struct bytes name = bytes_base_name(description);
    return (bytes_starts_with(name, "perf-") && bytes_contains(name, ".map")) ||
           (bytes_starts_with(name, "jit-") && bytes_contains(name, ".dump"));
}

/* False if something lies there that the runtime should not write to, such as a link or another user's file. */
static bool claim_file(struct perf_map *map, pid_t pid) {
    AUTO_FREE char *name = xasprintf("perf-%d.map", procfs_inner_pid(pid));
    struct stat file;
    int folder = reach_place((struct reach){.pid = pid}, "/tmp", &file);
    if (folder < 0)
        return false;
    if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) == 0) {
        close(folder);
        return S_ISREG(file.st_mode) && file.st_nlink == 1 && file.st_uid == procfs_user(pid);
    }
    map->name = TAKE(name);
    map->folder = folder;
    return true;
}

/* The rundown names the same methods, so a failure here loses nothing. */
void perf_map_write(struct perf_map *map, struct loop *loop, const struct diagnostics *diagnostics,
                    const struct ipc_process *process) {
    if (!is_safe(process) || sockets_find_descriptor(diagnostics->pid, is_map_or_dump, NULL) ||
        !claim_file(map, diagnostics->pid))
        return;
    AUTO_BUFFER enable = {0}, disable = {0};
    ipc_request(&enable, IPC_ENABLE_PERF_MAP, MAP_WITHOUT_JIT_DUMP, 4);
    ipc_request(&disable, IPC_DISABLE_PERF_MAP, 0, 0);
    AUTO(error) err = call_start(&map->enable, loop, diagnostics, buffer_bytes(&enable));
    if (!err)
        err = call_start(&map->disable, loop, diagnostics, buffer_bytes(&disable));
}

void perf_map_remove(struct perf_map *map) {
    call_close(&map->enable);
    call_close(&map->disable);
    if (!map->name)
        return;
    AUTO_FREE char *images = xasprintf("perfinfo%s", map->name + strlen("perf")); /* .NET 8 writes this beside it */
    unlinkat(map->folder, images, 0);
    unlinkat(map->folder, map->name, 0);
    close(map->folder);
    free(TAKE(map->name));
}
