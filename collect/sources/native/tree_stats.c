#include "sources/native/tree_stats.h"

#include <math.h>

#include "system/procfs.h"

static void add_process(struct tree_stats *stats, pid_t pid) {
    AUTO(arena) scratch = arena_new();
    struct procfs_task task = {0};
    procfs_read_task(pid, 0, &task);
    struct bytes status = procfs_read(scratch, "/proc/%d/status", (int)pid);
    vec_push(&stats->pids, pid);
    stats->reaped_s += task.reaped_s;
    stats->code_kib +=
        fmax(0, procfs_number(procfs_line(status, "VmExe"), 0) + procfs_number(procfs_line(status, "VmLib"), 0));
}

struct tree_stats tree_stats_read(struct target *target, bool by_thread) {
    struct tree_stats stats = {.time = loop_now()};
    AUTO_FREE native_threads threads = {0};
    native_list_threads(target, &threads);
    vec_each(thread, &threads) {
        if (!stats.pids.count || *vec_last(&stats.pids) != thread->pid)
            add_process(&stats, thread->pid);
        if (!by_thread)
            continue;
        struct procfs_schedstat schedstat = procfs_read_schedstat(thread->pid, thread->tid);
        stats.running_s += fmax(0, schedstat.running_s);
        stats.waiting_s += fmax(0, schedstat.waiting_s);
        stats.switches += fmax(0, schedstat.timeslices);
    }
    return stats;
}

void tree_stats_free(struct tree_stats *stats) {
    vec_free(&stats->pids);
}

double tree_stats_switch_rate(const struct tree_stats *before, const struct tree_stats *now) {
    return (now->switches - before->switches) / timestamp_seconds(MAX(now->time - before->time, 1));
}

double tree_stats_core_share(const struct tree_stats *before, const struct tree_stats *now) {
    double running_s = now->running_s - before->running_s, waiting_s = now->waiting_s - before->waiting_s;
    double wanted_s = fmin(running_s + waiting_s, timestamp_seconds(now->time - before->time));
    if (running_s > 0 && wanted_s > running_s)
        return running_s / wanted_s;
    return 1;
}

bool tree_stats_same_processes(const struct tree_stats *before, const struct tree_stats *now) {
    /* A child that started and exited in between shows only in `reaped_s`. */
    if (before->pids.count != now->pids.count || before->reaped_s != now->reaped_s)
        return false;
    for (size_t i = 0; i < now->pids.count; i++)
        if (before->pids.items[i] != now->pids.items[i])
            return false;
    return true;
}
