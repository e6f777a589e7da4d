/* The text of /proc and /sys, in which a process chooses its own name and paths. */
#include <unistd.h>

#include "fuzz.h"
#include "sources/dotnet/diagnostics.h"
#include "sources/native/glance.h"
#include "sources/system/cgroup.h"
#include "sources/system/command_line.h"
#include "sources/system/host.h"
#include "sources/system/process.h"
#include "sources/system/sockets.h"
#include "watch/vitals.h"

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

/* The only process is the fuzzer itself. Without a system call to read, a glance would write to the manifest. */
static void read_threads(struct bytes input) {
    AUTO(arena) arena = arena_new();
    struct target target = {.run = &(struct run){.arena = arena}, .pid = getpid(), .has_address = true};
    struct glancer *glancer = glance_new(arena, &target, CAPTURE_THREAD);
    struct glance glance;
    struct diagnostics diagnostics;
    struct vitals vitals = {0};
    fuzz_replace_files(input);
    if (procfs_read(arena, "/proc/%d/task/%d/syscall", target.pid, target.pid).length &&
        glance_at(glancer, (struct native_thread){target.pid, target.pid}, &glance))
        fuzz_require(glance_labels(glancer, &glance, NULL, 0) && (!glance.blocked || glance.stack));
    fuzz_require(!fuzz_accepted(diagnostics_find(target.pid, &diagnostics)));
    vitals_read(&vitals, &target, ~(figure_set)0);
    vitals_read(&vitals, &(struct target){0}, ~(figure_set)0);
    fuzz_restore_files();
    vitals_free(&vitals);
}

/* The words are separated by NUL, and the first is the process's name. */
static void drop_arguments(struct bytes input) {
    AUTO(cJSON) row = cJSON_CreateObject();
    cJSON_AddItemToObject(row, "name", json_new_text(bytes_cut(&input, '\0')));
    cJSON *words = cJSON_AddArrayToObject(row, "command");
    while (input.length)
        cJSON_AddItemToArray(words, json_new_text(bytes_cut(&input, '\0')));
    command_line_drop_arguments(row);
    fuzz_require(cJSON_GetArraySize(json_at(row, "command")) <= 2);
}

const struct fuzz_target system_targets[] = {
    {"proc", "collect/sources/system/{procfs,host,cgroup,process,descriptors,sockets}.c", read_proc},
    {"command-line", "collect/sources/system/command_line.c", drop_arguments},
    {"proc-threads",
     "collect/sources/native/{glance,wait_kind}.c collect/sources/dotnet/diagnostics.c collect/watch/vitals.c",
     read_threads},
    {0},
};
