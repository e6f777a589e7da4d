/* thread.prof at each snapshot: every thread, where it is blocked, and who holds the lock that it waits for. */
#include "sources/native/offcpu/lock_owner.h"
#include "sources/native/offcpu/offcpu.h"

struct thread_profiler {
    struct arena *arena;
    struct target *target;
    struct pool *pool;
    struct proc_thread_reader *reader;
};

static bool applies(const struct target *target) {
    return target_is_native(target) && !target->all_processes && !target->runtime.can_attach &&
           target_wants(target, CAPTURE_THREAD);
}

static void threads_describe(const struct target *target, struct dry_run_plan *plan) {
    if (applies(target))
        plan->add(plan, "read blocked threads' stacks", "<snapshot>/thread.prof", "at each snapshot");
}

static void *threads_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct arena *arena = arena_new();
    struct thread_profiler *profiler = arena_one(arena, struct thread_profiler);
    *profiler = (struct thread_profiler){arena, target, native_pool(native_of(target->context)),
                                         proc_thread_reader_new(arena, target, CAPTURE_THREAD)};
    return profiler;
}

/* A running thread's registers cannot be read without stopping it. The CPU profile has its stacks. */
static stack_id running_stack(struct pool *pool) {
    frame_id leaf = pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, bytes_of("[running]"))});
    return pool_add_stack(pool, &leaf, 1);
}

static void add_process(struct thread_profiler *profiler, const struct proc_thread *threads, size_t count,
                        struct profile *profile) {
    struct pool *pool = profiler->pool;
    AUTO_FREE pid_t *owners = xcalloc(count, sizeof *owners);
    lock_owner_find(pool, threads, count, owners);
    for (size_t i = 0; i < count; i++) {
        struct label labels[] = {
            {.key = pool_add_string(pool, bytes_of(LABEL_TIMESLICES)), .number = threads[i].timeslices},
            {.key = pool_add_string(pool, bytes_of(LABEL_LOCK_OWNER)), .number = owners[i]}};
        size_t label_count = owners[i] ? 2 : 1;
        stack_id stack = threads[i].blocked ? threads[i].stack : running_stack(pool);
        profile_add_sample(profile, stack, proc_thread_labels(profiler->reader, &threads[i], labels, label_count),
                           (int64_t[]){1});
    }
}

static void threads_snapshot(void *state, size_t snapshot) {
    struct thread_profiler *profiler = state;
    AUTO(profile) profile = profile_new(profiler->pool);
    profile_add_type(profile, "threads", "count");
    profile_set_kind(profile, PROFILE_THREAD);
    profile->time = run_context_date(profiler->target->context);

    AUTO_FREE native_threads all = {0};
    native_list_threads(profiler->target, &all);
    proc_thread_reader_reset(profiler->reader);
    AUTO_VEC(struct proc_thread) process = {0};
    for (size_t i = 0; i < all.count; i++) {
        struct proc_thread thread;
        if (proc_thread_read(profiler->reader, all.items[i], &thread))
            vec_push(&process, thread);
        bool is_last_of_process = i + 1 == all.count || all.items[i + 1].pid != all.items[i].pid;
        if (process.count && is_last_of_process) {
            add_process(profiler, process.items, process.count, profile);
            process.count = 0;
        }
    }
    if (profile->samples.count)
        target_store_profile(profiler->target, CAPTURE_THREAD, snapshot, "thread.prof", profile);
}

static void threads_close(void *state) {
    arena_free(((struct thread_profiler *)state)->arena);
}

const struct source native_threads_source = {.describe = threads_describe,
                                             .open = threads_open,
                                             .snapshot = threads_snapshot,
                                             .close = threads_close,
                                             .runs_while_waiting = true};
