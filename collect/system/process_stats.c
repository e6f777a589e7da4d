#include "system/process_stats.h"

#include <math.h>
#include <sched.h>

#include "base/timestamp.h"
#include "system/fd_counts.h"

enum { KIB = 1024 };

static void add_identity(cJSON *process, struct arena *arena, const struct procfs_task *task) {
    procfs_add_number(process, "pid", task->id);
    json_add_text(process, "name", task->name);
    json_add_text(process, "state", (char[]){task->state, '\0'});
    double started = procfs_number(procfs_line(procfs_read(arena, "/proc/stat"), "btime"), 0) + task->started_s;
    if (started >= 0 && started < timestamp_seconds(INT64_MAX) - 1)
        json_add_text(process, "start_time", timestamp_format((int64_t)started * SECOND, TIMESTAMP_RFC3339).text);
    procfs_add_number(process, "started_after_boot_s", task->started_s);
}

/* The kernel keeps this for each thread, and not for the process. */
double process_stats_run_queue_seconds(pid_t pid) {
    AUTO(arena) scratch = arena_new();
    AUTO_DIR directory = opendir(arena_printf(scratch, "/proc/%d/task", pid));
    double seconds = NAN;
    size_t count = 0;
    for (int tid; procfs_next_id(directory, &tid);) {
        count++;
        if (count > PROCESS_STATS_MAX_THREADS_READ)
            return NAN;
        double waited = procfs_read_schedstat(pid, tid).waiting_s;
        if (isnan(seconds))
            seconds = waited;
        else
            seconds += fmax(waited, 0);
    }
    return seconds;
}

double process_stats_allowed_cores(pid_t pid) {
    cpu_set_t allowed;
    if (sched_getaffinity(pid, sizeof allowed, &allowed) != 0)
        return NAN;
    return CPU_COUNT(&allowed);
}

static void add_limits(cJSON *process, struct arena *arena, pid_t pid, struct bytes status) {
    static const struct procfs_field fields[] = {
        {"descriptors", "Max open files", 0, 1},
        {"descriptors_hard", "Max open files", 1, 1},
        {"address_space_bytes", "Max address space", 0, 1},
        {"locked_bytes", "Max locked memory", 0, 1},
        {"file_size_bytes", "Max file size", 0, 1},
        {0},
    };
    cJSON *limits = cJSON_AddObjectToObject(process, "limits");
    struct bytes text = procfs_read(arena, "/proc/%d/limits", pid);
    procfs_add_fields(limits, text, fields);
    /* The kernel does not apply RLIMIT_NPROC to root. */
    if (procfs_number(procfs_line(status, "Uid"), 0) != 0)
        procfs_add_number(limits, "processes", procfs_number(procfs_line(text, "Max processes"), 0));
}

cJSON *process_stats_describe(struct arena *arena, pid_t pid) {
    static const struct procfs_field memory[] = {
        {"rss_bytes", "VmRSS", 0, KIB},        {"rss_anonymous_bytes", "RssAnon", 0, KIB},
        {"rss_file_bytes", "RssFile", 0, KIB}, {"rss_shared_bytes", "RssShmem", 0, KIB},
        {"rss_peak_bytes", "VmHWM", 0, KIB},   {"swap_bytes", "VmSwap", 0, KIB},
        {"virtual_bytes", "VmSize", 0, KIB},   {0},
    };
    static const struct procfs_field io[] = {
        {"read_bytes", "read_bytes", 0, 1}, {"write_bytes", "write_bytes", 0, 1}, {0}};
    cJSON *process = cJSON_CreateObject();
    struct procfs_task task;
    if (!procfs_read_task(pid, 0, &task))
        return process;
    add_identity(process, arena, &task);
    procfs_add_number(process, "cpu_s", task.user_s + task.system_s);
    procfs_add_number(process, "user_s", task.user_s);
    procfs_add_number(process, "system_s", task.system_s);
    procfs_add_number(process, "run_queue_s", process_stats_run_queue_seconds(pid));
    procfs_add_number(process, "allowed_cores", process_stats_allowed_cores(pid));
    procfs_add_number(process, "threads", task.threads);
    procfs_add_number(process, "major_faults", task.major_faults);
    struct bytes status = procfs_read(arena, "/proc/%d/status", pid);
    procfs_add_fields(process, status, memory);
    procfs_add_fields(process, procfs_read(arena, "/proc/%d/io", pid), io);
    add_limits(process, arena, pid, status);
    AUTO(fd_counts) fds = fd_counts_new();
    fd_counts_add_process(fds, pid);
    fd_counts_describe(fds, process);
    return process;
}
