/* The text of /proc and /sys, in which a process chooses its own name and paths. */
#include <unistd.h>

#include "fuzz.h"
#include "sources/dotnet/diagnostics_socket.h"
#include "sources/native/offcpu/proc_thread.h"
#include "system/cgroup.h"
#include "system/host_stats.h"
#include "system/proc_cmdline.h"
#include "system/process_stats.h"
#include "system/tcp_table.h"
#include "watch/proc_metrics.h"

static bool check_socket(void *context, const struct tcp_socket *socket) {
    (void)context;
    fuzz_require(socket->state < TCP_TABLE_STATES);
    return true;
}

static void read_proc(struct bytes input) {
    AUTO(arena) arena = arena_new();
    AUTO(cJSON) snapshot = cJSON_CreateObject();
    fuzz_replace_files(input);
    host_stats_add_counters(snapshot, arena);
    procfs_add_nonempty(snapshot, "process", process_stats_describe(arena, getpid()));
    procfs_add_nonempty(snapshot, "cgroup",
                        cgroup_describe(arena, procfs_read(arena, "/cgroup"), procfs_read(arena, "/mountinfo")));
    tcp_table_visit(0, check_socket, NULL);
    fuzz_restore_files();
    AUTO_FREE char *text = cJSON_PrintUnformatted(snapshot);
    AUTO(cJSON) again = cJSON_Parse(text);
    fuzz_require(again);
}

/* The only process is the fuzzer itself. Without a system call to read, reading a thread would write to the manifest.
 */
static void read_threads(struct bytes input) {
    AUTO(arena) arena = arena_new();
    struct target target = {.context = &(struct run_context){.arena = arena, .native = native_new(arena)},
                            .pid = getpid(),
                            .has_address = true};
    struct proc_thread_reader *reader = proc_thread_reader_new(arena, &target, CAPTURE_THREAD);
    struct proc_thread thread;
    struct diagnostics_socket diagnostics;
    struct proc_metrics vitals = {0};
    fuzz_replace_files(input);
    if (procfs_read(arena, "/proc/%d/task/%d/syscall", target.pid, target.pid).length &&
        proc_thread_read(reader, (struct native_thread){target.pid, target.pid}, &thread))
        fuzz_require(proc_thread_labels(reader, &thread, NULL, 0) && (!thread.blocked || thread.stack));
    fuzz_require(!fuzz_accepted(diagnostics_socket_find(target.pid, &diagnostics)));
    proc_metrics_read(&vitals, &target, ~(builtin_metric_set)0);
    proc_metrics_read(&vitals, &(struct target){0}, ~(builtin_metric_set)0);
    fuzz_restore_files();
    proc_metrics_free(&vitals);
}

/* The words are separated by NUL, and the first is the process's name. */
static void drop_arguments(struct bytes input) {
    AUTO(cJSON) row = cJSON_CreateObject();
    cJSON_AddItemToObject(row, "name", json_new_text(bytes_cut(&input, '\0')));
    cJSON *words = cJSON_AddArrayToObject(row, "command");
    while (input.length)
        cJSON_AddItemToArray(words, json_new_text(bytes_cut(&input, '\0')));
    proc_cmdline_drop_arguments(row);
    fuzz_require(cJSON_GetArraySize(json_at(row, "command")) <= 2);
}

const struct fuzz_target system_targets[] = {
    {"proc", "collect/system/{procfs,host_stats,cgroup,process_stats,fd_counts,tcp_table}.c", read_proc},
    {"command-line", "collect/system/proc_cmdline.c", drop_arguments},
    {"proc-threads",
     "collect/sources/native/offcpu/{proc_thread,wait_kind}.c collect/sources/dotnet/diagnostics_socket.c "
     "collect/watch/proc_metrics.c",
     read_threads},
    {0},
};
