#include "watch/proc_metrics.h"

#include <math.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "system/cgroup.h"
#include "system/descendants.h"

enum { MAX_PROCESSES = 1024, KIB = 1024 };

#define CGROUP_METRICS \
    (BUILTIN_BIT(BUILTIN_MEMORY) | BUILTIN_BIT(BUILTIN_MEMORY_LIMIT) | BUILTIN_BIT(BUILTIN_CPU_LIMIT))
#define FD_METRICS (BUILTIN_BIT(BUILTIN_DESCRIPTORS) | BUILTIN_BIT(BUILTIN_DESCRIPTOR_LIMIT))

static double seconds_since_boot(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void read_machine_memory(double *values) {
    AUTO(arena) arena = arena_new();
    struct bytes meminfo = procfs_read(arena, "/proc/meminfo");
    double total = procfs_number(procfs_line(meminfo, "MemTotal"), 0) * KIB;
    double available = procfs_number(procfs_line(meminfo, "MemAvailable"), 0) * KIB;
    values[BUILTIN_MEMORY_LIMIT] = total;
    values[BUILTIN_MEMORY] = total - available;
}

static void read_machine(struct proc_metrics *state, double elapsed, double *values) {
    enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, COLUMN_COUNT }; /* of /proc/stat */
    AUTO(arena) arena = arena_new();
    struct bytes line = procfs_line(procfs_read(arena, "/proc/stat"), "cpu");
    double busy_s = 0;
    for (size_t column = USER; column < COLUMN_COUNT; column++)
        if (column != IDLE && column != IOWAIT)
            busy_s += procfs_number(line, column) / (double)sysconf(_SC_CLK_TCK);
    values[BUILTIN_CPU] = (busy_s - state->machine_cpu_s) / elapsed;
    values[BUILTIN_CPU_LIMIT] = (double)sysconf(_SC_NPROCESSORS_ONLN);
    state->machine_cpu_s = busy_s;
    read_machine_memory(values);
}

/* If the cgroup has no lower limit, it is the machine's memory that runs out. */
static void read_limits(pid_t pid, double *values) {
    struct cgroup_usage cgroup = cgroup_read_usage(pid);
    cpu_set_t allowed;
    if (sched_getaffinity(pid, sizeof allowed, &allowed) == 0)
        values[BUILTIN_CPU_LIMIT] = fmin(CPU_COUNT(&allowed), cgroup.quota_cores);
    read_machine_memory(values);
    if (cgroup.memory_limit_bytes < values[BUILTIN_MEMORY_LIMIT]) {
        values[BUILTIN_MEMORY_LIMIT] = cgroup.memory_limit_bytes;
        values[BUILTIN_MEMORY] = cgroup.memory_bytes - cgroup.inactive_file_bytes;
    }
}

/* The CPU time that a process has used since the previous reading. One that existed then, but was not seen, counts as
 * 0 this time. */
static double cpu_since_previous(const struct proc_metrics *state, const struct procfs_task *task) {
    double cpu_s = task->user_s + task->system_s;
    vec_each(known, &state->processes)
        if (known->pid == task->id && known->started_s == task->started_s)
            return cpu_s - known->cpu_s;
    return task->started_s >= state->uptime_s ? cpu_s : 0;
}

static void sum_processes(struct proc_metrics *state, const procfs_tasks *tasks, double elapsed, double *values) {
    double cpu_s = 0;
    values[BUILTIN_RSS] = 0;
    values[BUILTIN_THREADS] = 0;
    vec_each(task, tasks) {
        cpu_s += cpu_since_previous(state, task);
        values[BUILTIN_RSS] += task->rss_bytes;
        values[BUILTIN_THREADS] += task->threads;
    }
    values[BUILTIN_CPU] = cpu_s / elapsed;

    state->processes.count = 0;
    vec_each(task, tasks)
        vec_push(&state->processes,
                 (struct process_cpu_time){task->id, task->started_s, task->user_s + task->system_s});
}

/* Returns NaN if they can't be listed. */
static double count_fds(pid_t pid) {
    AUTO_FREE char *path = xasprintf("/proc/%d/fd", pid);
    AUTO_DIR folder = opendir(path);
    if (!folder)
        return NAN;
    double count = 0;
    int fd;
    while (procfs_next_id(folder, &fd))
        count++;
    return count;
}

/* Each process has its own limit, so both metrics are those of the process that is nearest to its limit. */
static void read_fds(const procfs_tasks *tasks, double *values) {
    double max_share = -1;
    vec_each(task, tasks) {
        double count = count_fds(task->id);
        double limit = procfs_fd_limit(task->id);
        double share = 0;
        if (count > 0 && limit >= PROCFS_MIN_FD_LIMIT)
            share = count / limit;
        if (share > max_share) {
            max_share = share;
            values[BUILTIN_DESCRIPTORS] = count;
            values[BUILTIN_DESCRIPTOR_LIMIT] = limit;
        }
    }
}

struct builtin_values proc_metrics_read(struct proc_metrics *state, const struct target *target,
                                        builtin_metric_set wanted) {
    struct builtin_values row;
    schema_clear_row(&builtin_metric_schema, &row);
    double now = seconds_since_boot();
    double elapsed = state->uptime_s > 0 ? now - state->uptime_s : NAN;
    struct procfs_task root;
    if (!target->pid && !target->has_address) {
        read_machine(state, elapsed, row.values);
        row.up = true;
    } else if (target->pid && procfs_read_if_alive(target->pid, &root)) {
        AUTO_FREE procfs_tasks tasks = {0};
        if (root.id != getpid())
            vec_push(&tasks, root);
        if (!target_has_pprof(target))
            descendants_add_by_main_threads(&tasks, MAX_PROCESSES);
        sum_processes(state, &tasks, elapsed, row.values);
        if (wanted & CGROUP_METRICS)
            read_limits(target->pid, row.values);
        if (wanted & FD_METRICS)
            read_fds(&tasks, row.values);
        row.values[BUILTIN_UPTIME] = now - root.started_s;
        row.up = true;
    }
    state->uptime_s = now;
    return row;
}

void proc_metrics_free(struct proc_metrics *state) {
    vec_free(&state->processes);
}
