#include "sources/native/tree_stats.h"

#include <math.h>

#include "sources/system/procfs.h"

static void add_process(struct tree_stats *family, pid_t pid) {
    AUTO(arena) scratch = arena_new();
    struct procfs_task task = {0};
    procfs_read_task(pid, 0, &task);
    struct bytes status = procfs_read(scratch, "/proc/%d/status", (int)pid);
    vec_push(&family->pids, pid);
    family->reaped_s += task.reaped_s;
    family->code_kib +=
        fmax(0, procfs_number(procfs_line(status, "VmExe"), 0) + procfs_number(procfs_line(status, "VmLib"), 0));
}

struct tree_stats tree_stats_read(struct target *target, bool by_thread) {
    struct tree_stats family = {.time = loop_now()};
    AUTO_FREE native_threads threads = {0};
    native_list_threads(target, &threads);
    vec_each(thread, &threads) {
        if (!family.pids.count || *vec_last(&family.pids) != thread->pid)
            add_process(&family, thread->pid);
        if (!by_thread)
            continue;
        struct procfs_schedstat schedule = procfs_read_schedstat(thread->pid, thread->tid);
        family.running_s += fmax(0, schedule.running_s);
        family.waiting_s += fmax(0, schedule.waiting_s);
        family.switches += fmax(0, schedule.timeslices);
    }
    return family;
}

void tree_stats_free(struct tree_stats *family) {
    vec_free(&family->pids);
}

double tree_stats_switch_rate(const struct tree_stats *before, const struct tree_stats *now) {
    return (now->switches - before->switches) / timestamp_seconds(MAX(now->time - before->time, 1));
}

double tree_stats_core_share(const struct tree_stats *before, const struct tree_stats *now) {
    double running_s = now->running_s - before->running_s, waiting_s = now->waiting_s - before->waiting_s;
    double wanted_s = fmin(running_s + waiting_s, timestamp_seconds(now->time - before->time));
    return running_s > 0 && wanted_s > running_s ? running_s / wanted_s : 1;
}

bool tree_stats_same_processes(const struct tree_stats *before, const struct tree_stats *now) {
    bool same = before->pids.count == now->pids.count && before->reaped_s == now->reaped_s;
    for (size_t i = 0; same && i < now->pids.count; i++)
        same = before->pids.items[i] == now->pids.items[i];
    return same;
}
