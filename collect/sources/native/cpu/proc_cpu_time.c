#include "sources/native/cpu/proc_cpu_time.h"

#include <math.h>

#include "sources/system/procfs.h"

struct thread_cpu_time {
    double user_s, system_s;
};

struct proc_cpu_time {
    struct target *target;
    int64_t period;
    struct perf_tasks *tasks;
    struct interner *threads; /* by id and time of birth */
    VEC(struct thread_cpu_time) used;
};

struct proc_cpu_time *proc_cpu_time_new(struct target *target, int64_t period) {
    struct proc_cpu_time *ticks = xmalloc(sizeof *ticks);
    *ticks = (struct proc_cpu_time){.target = target,
                                    .period = period,
                                    .tasks = native_new_tasks(native_of(target->context)),
                                    .threads = interner_new()};
    proc_cpu_time_add(ticks, NULL);
    return ticks;
}

void proc_cpu_time_free(struct proc_cpu_time *ticks) {
    if (!ticks)
        return;
    perf_tasks_free(ticks->tasks);
    interner_free(ticks->threads);
    vec_free(&ticks->used);
    free(ticks);
}

static frame_id frame_named(struct pool *pool, const char *name) {
    return pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, bytes_of(name))});
}

static void add_time(const struct proc_cpu_time *ticks, struct profile *profile, const struct native_thread *thread,
                     const char *name, const char *mode, double seconds) {
    int64_t time = llround(seconds * (double)SECOND);
    if (!profile || time <= 0)
        return;
    AUTO_FREE char *title = xasprintf("[thread %s]", name);
    frame_id frames[] = {frame_named(profile->pool, mode), frame_named(profile->pool, title)};
    profile_add_sample(profile, pool_add_stack(profile->pool, frames, COUNT_OF(frames)),
                       perf_tasks_labels(ticks->tasks, thread->pid, thread->tid, false, NULL, 0),
                       (int64_t[]){MAX(time / ticks->period, 1), time});
}

void proc_cpu_time_add(struct proc_cpu_time *ticks, struct profile *profile) {
    AUTO_FREE native_threads threads = {0};
    native_list_threads(ticks->target, &threads);
    perf_tasks_reset(ticks->tasks);
    struct procfs_task task;
    vec_each(thread, &threads) {
        if (!procfs_read_task(thread->pid, thread->tid, &task))
            continue;
        double key[] = {thread->tid, task.started_s};
        struct thread_cpu_time *before = vec_at(&ticks->used, interner_add(ticks->threads, KEY_OF(key)));
        add_time(ticks, profile, thread, task.name, "[user]", task.user_s - before->user_s);
        add_time(ticks, profile, thread, task.name, "[kernel]", task.system_s - before->system_s);
        *before = (struct thread_cpu_time){task.user_s, task.system_s};
    }
}
