/* The text of /proc and /sys, in which a process chooses its own name and paths. */
#include <unistd.h>

#include "fuzz.h"
#include "sources/system/cgroup.h"
#include "sources/system/host.h"
#include "sources/system/process.h"
#include "sources/system/sockets.h"

static bool check_socket(void *context, const struct tcp_socket *socket) {
    (void)context;
    fuzz_require(socket->state < SOCKETS_STATES);
    return true;
}

static void read_proc(struct bytes input) {
    AUTO(arena) arena = arena_new();
    AUTO(cJSON) snapshot = cJSON_CreateObject();
    fuzz_replace_files(input);
    host_add_counters(snapshot, arena);
    procfs_attach(snapshot, "process", process_describe(arena, getpid()));
    procfs_attach(snapshot, "cgroup",
                  cgroup_describe(arena, procfs_read(arena, "/cgroup"), procfs_read(arena, "/mountinfo")));
    sockets_each(0, check_socket, NULL);
    fuzz_restore_files();
    AUTO_FREE char *text = cJSON_PrintUnformatted(snapshot);
    AUTO(cJSON) again = cJSON_Parse(text);
    fuzz_require(again);
}

const struct fuzz_target system_targets[] = {
    {"proc", "collect/sources/system/{procfs,host,cgroup,process,sockets}.c", read_proc},
    {0},
};
