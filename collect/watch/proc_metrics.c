#include "watch/proc_metrics.h"

#include <math.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "sources/system/cgroup.h"
#include "sources/system/descendants.h"
#include "sources/system/procfs.h"

enum { MAX_PROCESSES = 1024, KIB = 1024 };

#define MEMORY_FIGURES (BUILTIN_BIT(BUILTIN_MEMORY) | BUILTIN_BIT(BUILTIN_MEMORY_LIMIT))

static double seconds_since_boot(void) {
    struct timespec clock = {0};
    clock_gettime(CLOCK_BOOTTIME, &clock);
    return (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
}

static void read_machine_memory(struct arena *arena, double *amounts) {
    struct bytes text = procfs_read(arena, "/proc/meminfo");
    amounts[BUILTIN_MEMORY_LIMIT] = procfs_number(procfs_line(text, "MemTotal"), 0) * KIB;
    amounts[BUILTIN_MEMORY] = amounts[BUILTIN_MEMORY_LIMIT] - procfs_number(procfs_line(text, "MemAvailable"), 0) * KIB;
}

static void read_machine(struct proc_metrics *vitals, struct arena *arena, double elapsed, double *amounts) {
    enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, COLUMNS };
    struct bytes line = procfs_line(procfs_read(arena, "/proc/stat"), "cpu");
    double busy = 0;
    for (size_t column = USER; column < COLUMNS; column++)
        busy += column == IDLE || column == IOWAIT ? 0 : procfs_number(line, column) / (double)sysconf(_SC_CLK_TCK);
    amounts[BUILTIN_CPU] = (busy - vitals->machine_cpu_s) / elapsed;
    amounts[BUILTIN_CPU_LIMIT] = (double)sysconf(_SC_NPROCESSORS_ONLN);
    vitals->machine_cpu_s = busy;
    read_machine_memory(arena, amounts);
}

/* Without a limit of the cgroup's, the machine's memory is what runs out. */
static void read_limits(struct arena *arena, pid_t pid, double *amounts) {
    AUTO(cJSON) cgroup =
        cgroup_describe(arena, procfs_read(arena, "/proc/%d/cgroup", pid), procfs_read(arena, "/proc/self/mountinfo"));
    cpu_set_t allowed;
    if (sched_getaffinity(pid, sizeof allowed, &allowed) == 0)
        amounts[BUILTIN_CPU_LIMIT] = fmin(CPU_COUNT(&allowed), json_number(cgroup, "quota_cores"));
    read_machine_memory(arena, amounts);
    if (json_number(cgroup, "memory_limit_bytes") < amounts[BUILTIN_MEMORY_LIMIT]) {
        amounts[BUILTIN_MEMORY_LIMIT] = json_number(cgroup, "memory_limit_bytes");
        amounts[BUILTIN_MEMORY] = json_number(cgroup, "memory_bytes") - json_number(cgroup, "inactive_file_bytes");
    }
}

static double count_descriptors(struct arena *arena, pid_t pid) {
    AUTO_DIR folder = opendir(arena_printf(arena, "/proc/%d/fd", pid));
    double count = folder ? 0 : NAN;
    for (int descriptor; procfs_next_id(folder, &descriptor);)
        count++;
    return count;
}

/* A process that was there before, but had not been seen, adds nothing yet. */
static double cpu_since(const struct proc_metrics *before, struct proc_metrics_process process) {
    vec_each(known, &before->processes)
        if (known->pid == process.pid && known->started_s == process.started_s)
            return process.cpu_s - known->cpu_s;
    return process.started_s >= before->uptime_s ? process.cpu_s : 0;
}

/* Only the children of each main thread are found: reading every process or thread would cost too much. */
static void read_family(struct proc_metrics *vitals, const struct target *target, const struct procfs_task *root,
                        double *amounts) {
    AUTO_FREE procfs_tasks tasks = {0};
    if (root->id != getpid())
        vec_push(&tasks, *root);
    if (!target_has_pprof(target))
        descendants_add_by_main_threads(&tasks, MAX_PROCESSES);

    struct proc_metrics before = *vitals;
    vitals->processes = (__typeof__(vitals->processes)){0};
    amounts[BUILTIN_CPU] = amounts[BUILTIN_RSS] = amounts[BUILTIN_THREADS] = 0;
    vec_each(task, &tasks) {
        vec_push(&vitals->processes,
                 (struct proc_metrics_process){task->id, task->started_s, task->user_s + task->system_s});
        amounts[BUILTIN_CPU] += cpu_since(&before, *vec_last(&vitals->processes));
        amounts[BUILTIN_RSS] += task->rss_bytes;
        amounts[BUILTIN_THREADS] += task->threads;
    }
    proc_metrics_free(&before);
}

/* Each process has its own limit, so both figures are those of the process that is nearest to it. */
static void read_descriptors(const struct proc_metrics *vitals, struct arena *arena, double *amounts) {
    double max_share = -1;
    vec_each(process, &vitals->processes) {
        double open = count_descriptors(arena, process->pid), limit = procfs_fd_limit(process->pid);
        double share = open > 0 && limit >= PROCFS_MIN_FD_LIMIT ? open / limit : 0;
        if (share > max_share) {
            max_share = share;
            amounts[BUILTIN_DESCRIPTORS] = open;
            amounts[BUILTIN_DESCRIPTOR_LIMIT] = limit;
        }
    }
}

struct builtin_values proc_metrics_read(struct proc_metrics *vitals, const struct target *target,
                                        builtin_metric_set wanted) {
    struct builtin_values figures;
    schema_clear_row(&builtin_metric_schema, &figures);
    AUTO(arena) arena = arena_new();
    double now = seconds_since_boot(), elapsed = vitals->uptime_s > 0 ? now - vitals->uptime_s : NAN;
    struct procfs_task task;
    if (!target->pid && !target->has_address) {
        read_machine(vitals, arena, elapsed, figures.values);
        figures.up = true;
    } else if (target->pid && procfs_read_if_alive(target->pid, &task)) {
        read_family(vitals, target, &task, figures.values);
        if (wanted & (MEMORY_FIGURES | BUILTIN_BIT(BUILTIN_CPU_LIMIT)))
            read_limits(arena, target->pid, figures.values);
        if (wanted & (BUILTIN_BIT(BUILTIN_DESCRIPTORS) | BUILTIN_BIT(BUILTIN_DESCRIPTOR_LIMIT)))
            read_descriptors(vitals, arena, figures.values);
        figures.values[BUILTIN_CPU] /= elapsed;
        figures.values[BUILTIN_UPTIME] = now - task.started_s;
        figures.up = true;
    }
    vitals->uptime_s = now;
    return figures;
}

void proc_metrics_free(struct proc_metrics *vitals) {
    vec_free(&vitals->processes);
}
