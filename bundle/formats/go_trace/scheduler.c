#include "formats/go_trace/scheduler.h"

/* The profile that gets each wait once it is over; PROFILE_OTHER for none. */
static const enum profile_kind profile_of[ACTIVITY_COUNT] = {
    [ACTIVITY_RUNNABLE] = PROFILE_SCHED,
    [ACTIVITY_SYSCALL] = PROFILE_SYSCALL,
    [ACTIVITY_SYNC] = PROFILE_SYNC,
    [ACTIVITY_NET] = PROFILE_NET,
};

static const enum track track_of[ACTIVITY_SYNC] = {
    [ACTIVITY_RUNNING] = TRACK_RUNNING, [ACTIVITY_RUNNABLE] = TRACK_RUNNABLE, [ACTIVITY_SYSCALL] = TRACK_SYSCALL};

void scheduler_init(struct scheduler *scheduler, struct arena *arena, struct dictionary *dictionary) {
    scheduler->dictionary = dictionary;
    scheduler->lock_reason = dictionary_add(dictionary, bytes_of("sync"));
    living_init(&scheduler->goroutines, arena);
    accounts_init(&scheduler->accounts);
    timeline_init(&scheduler->timeline);
}

void scheduler_free(struct scheduler *scheduler) {
    living_free(&scheduler->goroutines);
    accounts_free(&scheduler->accounts);
    vec_free(&scheduler->activities);
}

static bool exists(const struct goroutine *goroutine) {
    return goroutine && goroutine->activity != ACTIVITY_GONE;
}

static void learn_group(const struct scheduler *scheduler, struct goroutine *goroutine, uint32_t stack) {
    if (!goroutine->group)
        goroutine->group = scheduler->dictionary->roots.items[stack];
}

static uint64_t elapsed(const struct scheduler *scheduler, uint64_t since) {
    return scheduler->now > since ? scheduler->now - since : 0;
}

/* Ends the present stretch, and returns its length. */
static uint64_t settle(struct scheduler *scheduler, struct goroutine *goroutine) {
    uint64_t time = elapsed(scheduler, goroutine->since);
    goroutine->times[goroutine->activity] += time;
    if (goroutine->activity < ACTIVITY_SYNC)
        timeline_add_span(&scheduler->timeline, track_of[goroutine->activity], goroutine->since, scheduler->now);
    goroutine->since += time;
    return time;
}

static void retire(struct scheduler *scheduler, struct goroutine *goroutine) {
    scheduler_end_assist(scheduler, goroutine);
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        if (activity == ACTIVITY_GONE || goroutine->times[activity])
            accounts_book(&scheduler->accounts, (struct account_key){PROFILE_ACTIVITY, 0, goroutine->group, activity},
                          goroutine->times[activity]);
    living_remove(&scheduler->goroutines, goroutine);
}

void scheduler_move(struct scheduler *scheduler, struct goroutine *goroutine, enum activity activity, uint32_t stack) {
    if (!exists(goroutine))
        return;
    learn_group(scheduler, goroutine, stack);
    uint64_t time = settle(scheduler, goroutine);
    /* `go tool trace` counts no wait until it has seen the goroutine run. */
    if (goroutine->has_run && profile_of[goroutine->activity])
        accounts_book(&scheduler->accounts,
                      (struct account_key){profile_of[goroutine->activity], goroutine->stack, 0, 0}, time);
    if (activity == ACTIVITY_RUNNING) {
        goroutine->acquired = goroutine->acquiring || !goroutine->has_run ? scheduler->now : goroutine->acquired;
        goroutine->acquiring = false;
        goroutine->has_run = true;
    }
    if (activity == ACTIVITY_GONE)
        retire(scheduler, goroutine);
    goroutine->activity = activity;
    goroutine->stack = stack;
    goroutine->reason = 0;
}

struct goroutine *scheduler_meet(struct scheduler *scheduler, uint64_t id, enum activity activity, uint32_t stack,
                                 uint64_t since) {
    struct goroutine *goroutine = living_find(&scheduler->goroutines, id);
    if (goroutine) {
        if (MIN(goroutine->activity, ACTIVITY_SYNC) != MIN(activity, ACTIVITY_SYNC))
            scheduler_move(scheduler, goroutine, activity, stack);
    } else if ((goroutine = living_add(&scheduler->goroutines, id))) {
        goroutine->activity = activity;
        goroutine->since = since;
        goroutine->stack = activity == ACTIVITY_OTHER ? stack : 0;
        goroutine->has_run = activity == ACTIVITY_RUNNING;
    }
    if (goroutine)
        learn_group(scheduler, goroutine, stack);
    return goroutine;
}

struct goroutine *scheduler_spawn(struct scheduler *scheduler, uint64_t id, enum activity activity, uint32_t stack,
                                  uint32_t creator) {
    uint32_t function = scheduler->dictionary->roots.items[stack];
    accounts_book(&scheduler->accounts, (struct account_key){PROFILE_SPAWN, creator, function, 0}, 0);
    return scheduler_meet(scheduler, id, activity, stack, scheduler->now);
}

/* Synchronisation and the network are told as `go tool trace` tells them. */
static enum activity activity_of(struct bytes reason) {
    if (bytes_contains(reason, "chan") || bytes_contains(reason, "sync") || bytes_contains(reason, "select"))
        return ACTIVITY_SYNC;
    if (bytes_is(reason, "network"))
        return ACTIVITY_NET;
    return bytes_contains(reason, "GC mark assist") || bytes_contains(reason, "GC ends") ? ACTIVITY_GC : ACTIVITY_OTHER;
}

void scheduler_block(struct scheduler *scheduler, struct goroutine *goroutine, uint32_t reason, uint32_t stack) {
    if (!exists(goroutine))
        return;
    uint8_t *activity = vec_at(&scheduler->activities, reason);
    if (!*activity)
        *activity = (uint8_t)activity_of(dictionary_text(scheduler->dictionary, reason));
    scheduler_move(scheduler, goroutine, *activity, stack);
    goroutine->reason = reason;
    goroutine->acquiring = reason == scheduler->lock_reason;
}

/* A queue for a lock is woken one by one, each by the one before, so the delay says little of who caused it.
 * The holding does: it is only that part of the wait in which the waker can have had the lock. */
static void book_wakeup(struct scheduler *scheduler, const struct goroutine *goroutine, struct goroutine *waker,
                        uint32_t stack) {
    struct account_key key = {PROFILE_WAKEUP, stack, goroutine->stack, goroutine->reason};
    struct account *account = accounts_book(&scheduler->accounts, key, elapsed(scheduler, goroutine->since));
    if ((goroutine->acquiring || !goroutine->has_run) && exists(waker)) {
        account->holding += elapsed(scheduler, MAX(goroutine->since, waker->acquired));
        waker->acquired = scheduler->now;
    }
}

void scheduler_unblock(struct scheduler *scheduler, struct goroutine *goroutine, struct goroutine *waker,
                       uint32_t stack) {
    if (!exists(goroutine))
        return;
    /* A wait from before the trace counts from its start. Those in the longest queues all are. */
    if (stack && (goroutine->activity == ACTIVITY_SYNC || !goroutine->has_run))
        book_wakeup(scheduler, goroutine, waker, stack);
    scheduler_move(scheduler, goroutine, ACTIVITY_RUNNABLE, 0);
    goroutine->stack = stack;
}

void scheduler_begin_assist(struct scheduler *scheduler, struct goroutine *goroutine, uint32_t stack) {
    if (!exists(goroutine) || goroutine->assist_since)
        return;
    goroutine->assist_since = scheduler->now;
    goroutine->assist_stack = stack;
}

void scheduler_end_assist(struct scheduler *scheduler, struct goroutine *goroutine) {
    if (!exists(goroutine) || !goroutine->assist_since)
        return;
    accounts_book(&scheduler->accounts, (struct account_key){PROFILE_ASSIST, goroutine->assist_stack, 0, 0},
                  elapsed(scheduler, goroutine->assist_since));
    timeline_add_span(&scheduler->timeline, TRACK_ASSISTING, goroutine->assist_since, scheduler->now);
    goroutine->assist_since = 0;
}

void scheduler_begin_pause(struct scheduler *scheduler, uint32_t reason, uint32_t stack) {
    scheduler->paused_since = scheduler->now;
    scheduler->pause = (struct account_key){PROFILE_PAUSE, stack, 0, reason};
}

void scheduler_end_pause(struct scheduler *scheduler) {
    if (!scheduler->paused_since)
        return;
    uint64_t time = elapsed(scheduler, scheduler->paused_since);
    accounts_book(&scheduler->accounts, scheduler->pause, time);
    if (bytes_starts_with(dictionary_text(scheduler->dictionary, scheduler->pause.detail), "GC "))
        scheduler_measure(scheduler, TRACK_PAUSE, time);
    scheduler->paused_since = 0;
}

void scheduler_set_collecting(struct scheduler *scheduler, bool collecting) {
    if (scheduler->collecting_since)
        timeline_add_span(&scheduler->timeline, TRACK_COLLECTING, scheduler->collecting_since, scheduler->now);
    scheduler->collecting_since = collecting ? scheduler->now : 0;
}

static int compare_ids(const void *left, const void *right) {
    return COMPARE((*(struct goroutine *const *)left)->id, (*(struct goroutine *const *)right)->id);
}

void scheduler_finish(struct scheduler *scheduler) {
    scheduler_set_collecting(scheduler, false);
    /* The table's order differs from run to run, and would become the order of the samples. */
    AUTO_VEC(struct goroutine *) remaining = {0};
    for (size_t i = 0; i < (size_t)1 << scheduler->goroutines.bits; i++) {
        for (struct goroutine *goroutine = scheduler->goroutines.buckets[i]; goroutine; goroutine = goroutine->next)
            vec_push(&remaining, goroutine);
    }
    vec_sort(&remaining, compare_ids);
    vec_each(goroutine, &remaining) {
        settle(scheduler, *goroutine);
        retire(scheduler, *goroutine);
    }
}
