#include "formats/go_trace/trace_scheduler.h"

/* The profile that a finished wait is added to; PROFILE_OTHER (0) for none. */
static const enum profile_kind profile_by_activity[ACTIVITY_COUNT] = {
    [ACTIVITY_RUNNABLE] = PROFILE_SCHED,
    [ACTIVITY_SYSCALL] = PROFILE_SYSCALL,
    [ACTIVITY_SYNC] = PROFILE_SYNC,
    [ACTIVITY_NET] = PROFILE_NET,
};

static const enum trace_track track_by_activity[ACTIVITY_SYNC] = {
    [ACTIVITY_RUNNING] = TRACK_RUNNING, [ACTIVITY_RUNNABLE] = TRACK_RUNNABLE, [ACTIVITY_SYSCALL] = TRACK_SYSCALL};

void trace_scheduler_init(struct trace_scheduler *scheduler, struct arena *arena, struct trace_dictionary *dictionary) {
    scheduler->dictionary = dictionary;
    scheduler->lock_reason = trace_dictionary_add(dictionary, bytes_of("sync"));
    goroutine_table_init(&scheduler->goroutines, arena);
    trace_totals_init(&scheduler->totals);
    trace_timeline_init(&scheduler->timeline);
}

void trace_scheduler_free(struct trace_scheduler *scheduler) {
    goroutine_table_free(&scheduler->goroutines);
    trace_totals_free(&scheduler->totals);
    vec_free(&scheduler->activity_by_reason);
}

static bool exists(const struct trace_goroutine *goroutine) {
    return goroutine && goroutine->activity != ACTIVITY_GONE;
}

static void set_root_function(const struct trace_scheduler *scheduler, struct trace_goroutine *goroutine,
                              uint32_t stack) {
    if (!goroutine->root_function)
        goroutine->root_function = scheduler->dictionary->root_functions.items[stack];
}

static uint64_t elapsed(const struct trace_scheduler *scheduler, uint64_t since) {
    return scheduler->now > since ? scheduler->now - since : 0;
}

/* Adds the time since `goroutine->since` to its current activity, and returns that time. */
static uint64_t end_interval(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine) {
    uint64_t time = elapsed(scheduler, goroutine->since);
    goroutine->times[goroutine->activity] += time;
    if (goroutine->activity < ACTIVITY_SYNC)
        trace_timeline_add_span(&scheduler->timeline, track_by_activity[goroutine->activity], goroutine->since,
                                scheduler->now);
    goroutine->since += time;
    return time;
}

static void remove_goroutine(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine) {
    trace_scheduler_end_assist(scheduler, goroutine);
    for (enum goroutine_activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        if (activity == ACTIVITY_GONE || goroutine->times[activity])
            trace_totals_add(&scheduler->totals,
                             (struct trace_total_key){PROFILE_ACTIVITY, 0, goroutine->root_function, activity},
                             goroutine->times[activity]);
    goroutine_table_remove(&scheduler->goroutines, goroutine);
}

void trace_scheduler_set_activity(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine,
                                  enum goroutine_activity activity, uint32_t stack) {
    if (!exists(goroutine))
        return;
    set_root_function(scheduler, goroutine, stack);
    uint64_t time = end_interval(scheduler, goroutine);
    /* `go tool trace` counts no wait until it has seen the goroutine run. */
    if (goroutine->has_run && profile_by_activity[goroutine->activity])
        trace_totals_add(&scheduler->totals,
                         (struct trace_total_key){profile_by_activity[goroutine->activity], goroutine->stack, 0, 0},
                         time);
    if (activity == ACTIVITY_RUNNING) {
        if (goroutine->is_acquiring_lock || !goroutine->has_run)
            goroutine->lock_acquired_at = scheduler->now;
        goroutine->is_acquiring_lock = false;
        goroutine->has_run = true;
    }
    if (activity == ACTIVITY_GONE)
        remove_goroutine(scheduler, goroutine);
    goroutine->activity = activity;
    goroutine->stack = stack;
    goroutine->reason = 0;
}

struct trace_goroutine *trace_scheduler_observe(struct trace_scheduler *scheduler, uint64_t id,
                                                enum goroutine_activity activity, uint32_t stack, uint64_t since) {
    struct trace_goroutine *goroutine = goroutine_table_find(&scheduler->goroutines, id);
    if (goroutine) {
        /* A status event does not say why a goroutine is blocked, so keep the reason that is known. */
        bool stays_blocked = goroutine->activity >= ACTIVITY_SYNC && activity >= ACTIVITY_SYNC;
        if (goroutine->activity != activity && !stays_blocked)
            trace_scheduler_set_activity(scheduler, goroutine, activity, stack);
    } else {
        goroutine = goroutine_table_add(&scheduler->goroutines, id);
        if (!goroutine)
            return NULL;
        goroutine->activity = activity;
        goroutine->since = since;
        goroutine->stack = activity == ACTIVITY_OTHER ? stack : 0;
        goroutine->has_run = activity == ACTIVITY_RUNNING;
    }
    set_root_function(scheduler, goroutine, stack);
    return goroutine;
}

struct trace_goroutine *trace_scheduler_spawn(struct trace_scheduler *scheduler, uint64_t id,
                                              enum goroutine_activity activity, uint32_t stack, uint32_t creator) {
    uint32_t function = scheduler->dictionary->root_functions.items[stack];
    trace_totals_add(&scheduler->totals, (struct trace_total_key){PROFILE_SPAWN, creator, function, 0}, 0);
    return trace_scheduler_observe(scheduler, id, activity, stack, scheduler->now);
}

/* Synchronization and network waits are classified as `go tool trace` classifies them. */
static enum goroutine_activity classify_block_reason(struct bytes reason) {
    if (bytes_contains(reason, "chan") || bytes_contains(reason, "sync") || bytes_contains(reason, "select"))
        return ACTIVITY_SYNC;
    if (bytes_is(reason, "network"))
        return ACTIVITY_NET;
    if (bytes_contains(reason, "GC mark assist") || bytes_contains(reason, "GC ends"))
        return ACTIVITY_GC;
    return ACTIVITY_OTHER;
}

void trace_scheduler_block(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine, uint32_t reason,
                           uint32_t stack) {
    if (!exists(goroutine))
        return;
    uint8_t *activity = vec_at(&scheduler->activity_by_reason, reason);
    if (!*activity)
        *activity = (uint8_t)classify_block_reason(trace_dictionary_text(scheduler->dictionary, reason));
    trace_scheduler_set_activity(scheduler, goroutine, *activity, stack);
    goroutine->reason = reason;
    goroutine->is_acquiring_lock = reason == scheduler->lock_reason;
}

/* The waiters for a lock wake one another in turn, so a long delay says little about the waker. The hold time does:
 * it is only that part of the wait during which the waker can have held the lock. */
static void record_wakeup(struct trace_scheduler *scheduler, const struct trace_goroutine *goroutine,
                          struct trace_goroutine *waker, uint32_t stack) {
    uint32_t wait_site = trace_dictionary_wait_site(scheduler->dictionary, goroutine->stack);
    struct trace_total_key key = {PROFILE_WAKEUP, stack, wait_site, goroutine->reason};
    struct trace_total *total = trace_totals_add(&scheduler->totals, key, elapsed(scheduler, goroutine->since));
    if ((goroutine->is_acquiring_lock || !goroutine->has_run) && exists(waker)) {
        total->hold_time += elapsed(scheduler, MAX(goroutine->since, waker->lock_acquired_at));
        waker->lock_acquired_at = scheduler->now;
    }
}

void trace_scheduler_unblock(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine,
                             struct trace_goroutine *waker, uint32_t stack) {
    if (!exists(goroutine))
        return;
    /* A wait that began before the trace counts from the start of the trace. In the longest queues, all waits are like
     * that. */
    if (stack && (goroutine->activity == ACTIVITY_SYNC || !goroutine->has_run))
        record_wakeup(scheduler, goroutine, waker, stack);
    trace_scheduler_set_activity(scheduler, goroutine, ACTIVITY_RUNNABLE, 0);
    goroutine->stack = stack;
}

void trace_scheduler_begin_assist(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine,
                                  uint32_t stack) {
    if (!exists(goroutine) || goroutine->assist_since)
        return;
    goroutine->assist_since = scheduler->now;
    goroutine->assist_stack = stack;
}

void trace_scheduler_end_assist(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine) {
    if (!exists(goroutine) || !goroutine->assist_since)
        return;
    trace_totals_add(&scheduler->totals, (struct trace_total_key){PROFILE_ASSIST, goroutine->assist_stack, 0, 0},
                     elapsed(scheduler, goroutine->assist_since));
    trace_timeline_add_span(&scheduler->timeline, TRACK_ASSISTING, goroutine->assist_since, scheduler->now);
    goroutine->assist_since = 0;
}

void trace_scheduler_begin_pause(struct trace_scheduler *scheduler, uint32_t reason, uint32_t stack) {
    scheduler->paused_since = scheduler->now;
    scheduler->pause = (struct trace_total_key){PROFILE_PAUSE, stack, 0, reason};
}

void trace_scheduler_end_pause(struct trace_scheduler *scheduler) {
    if (!scheduler->paused_since)
        return;
    uint64_t time = elapsed(scheduler, scheduler->paused_since);
    trace_totals_add(&scheduler->totals, scheduler->pause, time);
    if (bytes_starts_with(trace_dictionary_text(scheduler->dictionary, scheduler->pause.detail), "GC "))
        trace_scheduler_set_gauge(scheduler, TRACK_PAUSE, time);
    scheduler->paused_since = 0;
}

void trace_scheduler_set_gc_active(struct trace_scheduler *scheduler, bool collecting) {
    if (scheduler->gc_since)
        trace_timeline_add_span(&scheduler->timeline, TRACK_GC_ACTIVE, scheduler->gc_since, scheduler->now);
    scheduler->gc_since = collecting ? scheduler->now : 0;
}

/* The id is copied, so that sorting does not touch the goroutines. */
struct trace_sorted_goroutine {
    uint64_t id;
    struct trace_goroutine *goroutine;
};

static int compare_ids(const void *left, const void *right) {
    const struct trace_sorted_goroutine *a = left;
    const struct trace_sorted_goroutine *b = right;
    return COMPARE(a->id, b->id);
}

void trace_scheduler_finish(struct trace_scheduler *scheduler) {
    trace_scheduler_set_gc_active(scheduler, false);
    /* Sort by id, because the table's order is random and would become the order of the samples. */
    AUTO_VEC(struct trace_sorted_goroutine) remaining = {0};
    for (size_t i = 0; i < (size_t)1 << scheduler->goroutines.bits; i++) {
        for (struct trace_goroutine *goroutine = scheduler->goroutines.buckets[i]; goroutine;
             goroutine = goroutine->next)
            vec_push(&remaining, (struct trace_sorted_goroutine){goroutine->id, goroutine});
    }
    vec_sort(&remaining, compare_ids);
    vec_each(entry, &remaining) {
        end_interval(scheduler, entry->goroutine);
        remove_goroutine(scheduler, entry->goroutine);
    }
}
