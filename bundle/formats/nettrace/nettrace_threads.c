#include "formats/nettrace/nettrace_threads.h"

#include "formats/common/label.h"
#include "formats/nettrace/nettrace_window.h"

enum { MAX_SNAPSHOTS = 16 };

struct nettrace_lock_owner {
    uint64_t owner;
    int64_t as_of;
};

/* The owners and waiters of all locks at one time. */
struct nettrace_lock_state {
    int64_t time;
    struct interner *locks, *waiters, *present;
    VEC(struct nettrace_lock_owner) owners;  /* by lock */
    VEC(const struct nettrace_wait *) waits; /* by waiter */
};

/* A lock belongs to the thread that was last named as its owner, or that last acquired it. */
static void apply_wait(struct nettrace_lock_state *state, const struct nettrace_wait *wait) {
    if (wait->start > state->time)
        return;
    bool has_ended = wait->end <= state->time;
    struct nettrace_lock_owner update = {wait->owner, wait->start};
    if (has_ended)
        update = (struct nettrace_lock_owner){wait->thread, wait->end};
    struct nettrace_lock_owner *current = vec_at(&state->owners, interner_add(state->locks, KEY_OF(wait->lock)));
    if (wait->lock && update.owner && update.as_of >= current->as_of)
        *current = update;
    if (!has_ended)
        *vec_at(&state->waits, interner_add(state->waiters, KEY_OF(wait->thread))) = wait;
}

/* Returns 0 unless the owner is in this round. A thread with no managed frame is in no round although it may be alive,
 * and must not look like an owner that has exited. */
static uint64_t owner_of(struct nettrace_lock_state *state, const struct nettrace_wait *wait) {
    uint64_t owner = vec_at(&state->owners, interner_find(state->locks, KEY_OF(wait->lock)))->owner;
    if (owner == wait->thread || interner_find(state->present, KEY_OF(owner)) == INTERNER_NOT_FOUND)
        return 0;
    return owner;
}

/* Since when a thread has made no progress. Between two samples at one address, it may have acquired its lock and come
 * back to wait again. */
static int64_t stalled_since(const struct nettrace *process, const struct nettrace_position *position, int64_t now) {
    if (position->managed)
        return now;
    uint32_t thread = interner_find(process->thread_ids, KEY_OF(position->thread));
    return MAX(position->since, MIN(process->threads.items[thread].last_lock, now));
}

static void add_thread(const struct nettrace *process, struct nettrace_stacks *stacks,
                       struct nettrace_lock_state *state, const struct nettrace_position *position,
                       struct profile *profile) {
    struct pool *pool = profile->pool;
    enum nettrace_activity activity = nettrace_stacks_activity(stacks, position->stack);
    uint32_t waiter = interner_find(state->waiters, KEY_OF(position->thread));
    bool may_wait_for_lock =
        activity == THREAD_ACTIVITY_LOCK || (activity == THREAD_ACTIVITY_UNKNOWN && !position->managed);
    uint64_t owner = 0;
    int64_t stalled_time = 0;
    if (may_wait_for_lock && waiter < state->waits.count) {
        const struct nettrace_wait *wait = state->waits.items[waiter];
        activity = THREAD_ACTIVITY_LOCK;
        owner = owner_of(state, wait);
        stalled_time = state->time - wait->start;
    } else {
        stalled_time = state->time - stalled_since(process, position, state->time);
        if (activity == THREAD_ACTIVITY_UNKNOWN && stalled_time >= NETTRACE_LONG_NATIVE_TIME)
            activity = THREAD_ACTIVITY_OTHER;
    }

    struct label labels[3] = {label_with_number(pool, "tid", (int64_t)position->thread)};
    size_t count = 1;
    if (owner)
        labels[count++] = label_with_number(pool, LABEL_LOCK_OWNER, (int64_t)owner);
    if (stalled_time >= SECOND && nettrace_stacks_is_wait(activity)) {
        labels[count] = label_with_number(pool, LABEL_STALLED_TIME, stalled_time);
        labels[count++].unit = pool_add_string(pool, bytes_of("nanoseconds"));
    }
    profile_add_sample(profile, nettrace_stacks_publish(stacks, position->stack, activity),
                       pool_add_labels(pool, labels, count), (int64_t[]){1});
}

static void publish_round(const struct nettrace *process, struct nettrace_stacks *stacks,
                          const struct nettrace_round *round, struct sink *sink) {
    AUTO(interner) locks = interner_new();
    AUTO(interner) waiters = interner_new();
    AUTO(interner) present = interner_new();
    struct nettrace_lock_state state = {.time = round->time, .locks = locks, .waiters = waiters, .present = present};
    vec_each(wait, &process->waits)
        apply_wait(&state, wait);
    vec_each(position, &round->positions)
        interner_add(present, KEY_OF(position->thread));
    struct profile *profile = nettrace_window_add_profile(
        &(struct nettrace_window){.start = round->time, .end = round->time}, PROFILE_THREAD, sink);
    profile_add_type(profile, "threads", "count");
    vec_each(position, &round->positions)
        add_thread(process, stacks, &state, position, profile);
    vec_free(&state.owners);
    vec_free(&state.waits);
}

/* If there are too many rounds, picks evenly spaced ones that include the first and the last. */
void nettrace_threads_publish(const struct nettrace *process, struct nettrace_stacks *stacks, struct sink *sink) {
    size_t rounds = process->rounds.count;
    size_t count = MIN(rounds, MAX_SNAPSHOTS);
    for (size_t i = 0; i < count; i++) {
        size_t index = count > 1 ? i * (rounds - 1) / (count - 1) : 0;
        publish_round(process, stacks, &process->rounds.items[index], sink);
    }
}
