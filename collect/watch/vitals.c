#include "watch/vitals.h"

#include <math.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "sources/system/cgroup.h"
#include "sources/system/procfs.h"

enum { MOST_PROCESSES = 1024, KIB = 1024 };

#define MEMORY_FIGURES (FIGURE_BIT(FIGURE_MEMORY) | FIGURE_BIT(FIGURE_MEMORY_LIMIT))

static double seconds_since_boot(void) {
    struct timespec clock = {0};
    clock_gettime(CLOCK_BOOTTIME, &clock);
    return (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
}

static void read_machine_memory(struct arena *arena, double *amounts) {
    struct bytes text = procfs_read(arena, "/proc/meminfo");
    amounts[FIGURE_MEMORY_LIMIT] = procfs_word(procfs_line(text, "MemTotal"), 0) * KIB;
    amounts[FIGURE_MEMORY] = amounts[FIGURE_MEMORY_LIMIT] - procfs_word(procfs_line(text, "MemAvailable"), 0) * KIB;
}

static void read_machine(struct vitals *vitals, struct arena *arena, double elapsed, double *amounts) {
    enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, COLUMNS };
    struct bytes line = procfs_line(procfs_read(arena, "/proc/stat"), "cpu");
    double busy = 0;
    for (size_t column = USER; column < COLUMNS; column++)
        busy += column == IDLE || column == IOWAIT ? 0 : procfs_word(line, column) / (double)sysconf(_SC_CLK_TCK);
    amounts[FIGURE_CPU] = (busy - vitals->machine_cpu_s) / elapsed;
    amounts[FIGURE_CPU_LIMIT] = (double)sysconf(_SC_NPROCESSORS_ONLN);
    vitals->machine_cpu_s = busy;
    read_machine_memory(arena, amounts);
}

/* Without a limit of the cgroup's, the machine's memory is what runs out. */
static void read_limits(struct arena *arena, pid_t pid, double *amounts) {
    AUTO(cJSON) cgroup =
        cgroup_describe(arena, procfs_read(arena, "/proc/%d/cgroup", pid), procfs_read(arena, "/proc/self/mountinfo"));
    cpu_set_t allowed;
    if (sched_getaffinity(pid, sizeof allowed, &allowed) == 0)
        amounts[FIGURE_CPU_LIMIT] = fmin(CPU_COUNT(&allowed), json_number(cgroup, "quota_cores"));
    read_machine_memory(arena, amounts);
    if (json_number(cgroup, "memory_limit_bytes") < amounts[FIGURE_MEMORY_LIMIT]) {
        amounts[FIGURE_MEMORY_LIMIT] = json_number(cgroup, "memory_limit_bytes");
        amounts[FIGURE_MEMORY] = json_number(cgroup, "memory_bytes") - json_number(cgroup, "inactive_file_bytes");
    }
}

static double count_descriptors(struct arena *arena, pid_t pid) {
    AUTO_DIR folder = opendir(arena_printf(arena, "/proc/%d/fd", pid));
    double count = folder ? 0 : NAN;
    for (int descriptor; procfs_next_number(folder, &descriptor);)
        count++;
    return count;
}

/* A process that was there before, but had not been seen, adds nothing yet. */
static double cpu_since(const struct vitals *before, struct vitals_process process) {
    vec_each(known, &before->processes)
        if (known->pid == process.pid && known->started_s == process.started_s)
            return process.cpu_s - known->cpu_s;
    return process.started_s >= before->uptime_s ? process.cpu_s : 0;
}

/* Only the children of each first thread are found: looking at every process or thread would cost too much. */
static void read_family(struct vitals *vitals, struct arena *arena, const struct target *target, double *amounts) {
    struct vitals before = *vitals;
    vitals->processes = (__typeof__(vitals->processes)){0};
    AUTO_VEC(pid_t) family = {0};
    vec_push(&family, target->pid);
    amounts[FIGURE_CPU] = amounts[FIGURE_RSS] = amounts[FIGURE_THREADS] = 0;
    for (size_t i = 0; i < MIN(family.count, MOST_PROCESSES); i++) {
        struct procfs_task task;
        if (family.items[i] == getpid() || !procfs_read_task(family.items[i], 0, &task))
            continue;
        vec_push(&vitals->processes, (struct vitals_process){task.id, task.started_s, task.user_s + task.system_s});
        amounts[FIGURE_CPU] += cpu_since(&before, *vec_last(&vitals->processes));
        amounts[FIGURE_RSS] += task.rss_bytes;
        amounts[FIGURE_THREADS] += task.threads;
        struct bytes children =
            target_has_pprof(target) ? bytes_of("") : procfs_read(arena, "/proc/%d/task/%d/children", task.id, task.id);
        for (int64_t child; bytes_to_int(bytes_word(&children), &child);)
            vec_push(&family, (pid_t)child);
    }
    vitals_free(&before);
}

/* Each process has its own limit, so both figures are those of the process that is nearest to it. */
static void read_descriptors(const struct vitals *vitals, struct arena *arena, double *amounts) {
    double max_share = -1;
    vec_each(process, &vitals->processes) {
        double open = count_descriptors(arena, process->pid), limit = procfs_fd_limit(process->pid);
        double share = open > 0 && limit >= PROCFS_MIN_FD_LIMIT ? open / limit : 0;
        if (share > max_share) {
            max_share = share;
            amounts[FIGURE_DESCRIPTORS] = open;
            amounts[FIGURE_DESCRIPTOR_LIMIT] = limit;
        }
    }
}

struct figures vitals_read(struct vitals *vitals, const struct target *target, figure_set wanted) {
    struct figures figures;
    schema_clear_row(&figure_schema, &figures);
    AUTO(arena) arena = arena_new();
    double now = seconds_since_boot(), elapsed = vitals->uptime_s > 0 ? now - vitals->uptime_s : NAN;
    struct procfs_task task;
    if (!target->pid && !target->has_address) {
        read_machine(vitals, arena, elapsed, figures.amounts);
        figures.up = true;
    } else if (target->pid && procfs_read_living(target->pid, &task)) {
        read_family(vitals, arena, target, figures.amounts);
        if (wanted & (MEMORY_FIGURES | FIGURE_BIT(FIGURE_CPU_LIMIT)))
            read_limits(arena, target->pid, figures.amounts);
        if (wanted & (FIGURE_BIT(FIGURE_DESCRIPTORS) | FIGURE_BIT(FIGURE_DESCRIPTOR_LIMIT)))
            read_descriptors(vitals, arena, figures.amounts);
        figures.amounts[FIGURE_CPU] /= elapsed;
        figures.amounts[FIGURE_UPTIME] = now - task.started_s;
        figures.up = true;
    }
    vitals->uptime_s = now;
    return figures;
}

void vitals_free(struct vitals *vitals) {
    vec_free(&vitals->processes);
}
