#include "sources/native/cpu/proc_cpu_time.h"

#include <math.h>

#include "system/procfs.h"

struct thread_cpu_time {
    double user_s, system_s;
};

struct proc_cpu_time {
    struct target *target;
    int64_t period;
    struct perf_tasks *tasks;
    struct interner *threads; /* keyed by tid and start time */
    VEC(struct thread_cpu_time) used;
};

struct proc_cpu_time *proc_cpu_time_new(struct target *target, int64_t period) {
    struct proc_cpu_time *times = xmalloc(sizeof *times);
    *times = (struct proc_cpu_time){.target = target,
                                    .period = period,
                                    .tasks = native_new_tasks(native_of(target->context)),
                                    .threads = interner_new()};
    proc_cpu_time_add(times, NULL);
    return times;
}

void proc_cpu_time_free(struct proc_cpu_time *times) {
    if (!times)
        return;
    perf_tasks_free(times->tasks);
    interner_free(times->threads);
    vec_free(&times->used);
    free(times);
}

static frame_id frame_named(struct pool *pool, const char *name) {
    return pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, bytes_of(name))});
}

static void add_time(const struct proc_cpu_time *times, struct profile *profile, const struct native_thread *thread,
                     const char *name, const char *mode, double seconds) {
    int64_t time = llround(seconds * (double)SECOND);
    if (!profile || time <= 0)
        return;
    AUTO_FREE char *title = xasprintf("[thread %s]", name);
    frame_id frames[] = {frame_named(profile->pool, mode), frame_named(profile->pool, title)};
    profile_add_sample(profile, pool_add_stack(profile->pool, frames, COUNT_OF(frames)),
                       perf_tasks_labels(times->tasks, thread->pid, thread->tid, false, NULL, 0),
                       (int64_t[]){MAX(time / times->period, 1), time});
}

void proc_cpu_time_add(struct proc_cpu_time *times, struct profile *profile) {
    AUTO_FREE native_threads threads = {0};
    native_list_threads(times->target, &threads);
    perf_tasks_reset(times->tasks);
    struct procfs_task task;
    vec_each(thread, &threads) {
        if (!procfs_read_task(thread->pid, thread->tid, &task))
            continue;
        double key[] = {thread->tid, task.started_s};
        struct thread_cpu_time *before = vec_at(&times->used, interner_add(times->threads, KEY_OF(key)));
        add_time(times, profile, thread, task.name, "[user]", task.user_s - before->user_s);
        add_time(times, profile, thread, task.name, "[kernel]", task.system_s - before->system_s);
        *before = (struct thread_cpu_time){task.user_s, task.system_s};
    }
}
