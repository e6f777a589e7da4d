#include "system/system.h"

#include <math.h>
#include <time.h>

#include "base/timestamp.h"
#include "system/cgroup.h"
#include "system/host_stats.h"
#include "system/proc_cmdline.h"
#include "system/process_stats.h"
#include "system/top_tasks.h"

struct system_sampler {
    struct top_tasks busiest;
    struct blocking_call_runner runner;
};

struct system_sampler *system_sampler_new(void) {
    return xcalloc(1, sizeof(struct system_sampler));
}

void system_sampler_free(struct system_sampler *sampler) {
    if (!sampler)
        return;
    top_tasks_release(&sampler->busiest);
    blocking_call_runner_release(&sampler->runner);
    free(sampler);
}

static void add_commands(cJSON *snapshot, struct blocking_call_runner *runner) {
    AUTO_VEC(cJSON *) rows = {0};
    cJSON *target = json_at(snapshot, "process"), *busiest = json_at(snapshot, "busiest.processes"), *row = NULL;
    if (target)
        vec_push(&rows, target);
    cJSON_ArrayForEach(row, busiest) {
        if (!cJSON_IsTrue(json_at(row, "target")))
            vec_push(&rows, row);
    }
    proc_cmdline_add(runner, rows.items, rows.count);
    cJSON_ArrayForEach(row, busiest)
        proc_cmdline_drop_arguments(row);
}

static cJSON *describe_cgroup(struct arena *arena, pid_t pid) {
    return cgroup_describe(arena, procfs_read(arena, "/proc/%d/cgroup", pid),
                           procfs_read(arena, "/proc/self/mountinfo"));
}

double system_usable_cores(pid_t pid) {
    if (pid <= 0) /* sched_getaffinity would take 0 for the collector itself */
        return NAN;
    return fmin(process_stats_allowed_cores(pid), cgroup_read_usage(pid).quota_cores);
}

cJSON *system_snapshot(struct system_sampler *sampler, pid_t pid) {
    AUTO(arena) arena = arena_new();
    cJSON *snapshot = alloc_check(cJSON_CreateObject());
    struct timespec clock = {0};
    clock_gettime(CLOCK_BOOTTIME, &clock);
    double uptime_s = (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
    json_add_text(snapshot, "time", timestamp_format(timestamp_now(), TIMESTAMP_MILLISECONDS).text);
    procfs_add_number(snapshot, "uptime_s", uptime_s);

    /* Read the counters before any call that may wait, so that they match the time above. */
    host_stats_add_counters(snapshot, arena);
    if (pid) {
        procfs_add_nonempty(snapshot, "process", process_stats_describe(arena, pid));
        procfs_add_nonempty(snapshot, "cgroup", describe_cgroup(arena, pid));
    }
    top_tasks_add(snapshot, &sampler->busiest, uptime_s, pid);
    host_stats_add_filesystems(snapshot, arena, &sampler->runner);
    add_commands(snapshot, &sampler->runner);
    return snapshot;
}
