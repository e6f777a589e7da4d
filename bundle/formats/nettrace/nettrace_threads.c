/* Thread snapshots: rounds of samples, with what the contention events say of who waits for whom. */
#include "formats/nettrace/nettrace_profiles.h"

enum { MAX_SNAPSHOTS = 16 };

struct nettrace_lock_owner {
    uint64_t owner;
    int64_t as_of;
};

/* How things stood with the locks at one moment. */
struct nettrace_lock_state {
    int64_t time;
    struct interner *locks, *waiters, *present;
    VEC(struct nettrace_lock_owner) owners;  /* by lock */
    VEC(const struct nettrace_wait *) waits; /* by waiter */
};

/* A lock belongs to whoever was last named as its owner, or last got it. */
static void apply_wait(struct nettrace_lock_state *moment, const struct nettrace_wait *wait) {
    if (wait->start > moment->time)
        return;
    bool ended = wait->end <= moment->time;
    struct nettrace_lock_owner news = ended ? (struct nettrace_lock_owner){wait->thread, wait->end}
                                            : (struct nettrace_lock_owner){wait->owner, wait->start};
    struct nettrace_lock_owner *holding = vec_at(&moment->owners, interner_add(moment->locks, KEY_OF(wait->lock)));
    if (wait->lock && news.owner && news.as_of >= holding->as_of)
        *holding = news;
    if (!ended)
        *vec_at(&moment->waits, interner_add(moment->waiters, KEY_OF(wait->thread))) = wait;
}

/* A thread with no managed frame is in no round, and may be alive all the same, so it is not named. */
static uint64_t owner_of(struct nettrace_lock_state *moment, const struct nettrace_wait *wait) {
    uint64_t owner = vec_at(&moment->owners, interner_find(moment->locks, KEY_OF(wait->lock)))->owner;
    return owner != wait->thread && interner_find(moment->present, KEY_OF(owner)) != INTERNER_NOT_FOUND ? owner : 0;
}

/* Between two samples at one address, a thread may have had its lock and come back for it. */
static int64_t still_since(const struct nettrace *process, const struct nettrace_position *position, int64_t now) {
    uint32_t thread = interner_find(process->thread_ids, KEY_OF(position->thread));
    return position->managed ? now : MAX(position->since, MIN(process->threads.items[thread].last_lock, now));
}

static struct label number_label(struct pool *pool, const char *key, int64_t value, const char *unit) {
    return (struct label){
        .key = pool_add_string(pool, bytes_of(key)), .number = value, .unit = pool_add_string(pool, bytes_of(unit))};
}

static void add_thread(const struct nettrace *process, struct nettrace_stacks *stacks,
                       struct nettrace_lock_state *moment, const struct nettrace_position *position,
                       struct profile *profile) {
    enum nettrace_activity doing = nettrace_stacks_activity(stacks, position->stack);
    uint32_t waiter = interner_find(moment->waiters, KEY_OF(position->thread));
    bool may_lock = doing == THREAD_ACTIVITY_LOCK || (doing == THREAD_ACTIVITY_UNKNOWN && !position->managed);
    const struct nettrace_wait *wait = may_lock && waiter < moment->waits.count ? moment->waits.items[waiter] : NULL;
    int64_t still = moment->time - (wait ? wait->start : still_since(process, position, moment->time));
    uint64_t owner = wait ? owner_of(moment, wait) : 0;
    doing = wait                                                                     ? THREAD_ACTIVITY_LOCK
            : doing == THREAD_ACTIVITY_UNKNOWN && still >= NETTRACE_LONG_NATIVE_TIME ? THREAD_ACTIVITY_OTHER
                                                                                     : doing;

    struct label labels[3] = {number_label(profile->pool, "tid", (int64_t)position->thread, "")};
    size_t count = 1;
    if (owner)
        labels[count++] = number_label(profile->pool, LABEL_LOCK_OWNER, (int64_t)owner, "");
    if (still >= SECOND && nettrace_stacks_is_wait(doing))
        labels[count++] = number_label(profile->pool, LABEL_STALLED_TIME, still, "nanoseconds");
    profile_add_sample(profile, nettrace_stacks_publish(stacks, position->stack, doing),
                       pool_add_labels(profile->pool, labels, count), (int64_t[]){1});
}

static void publish_round(const struct nettrace *process, struct nettrace_stacks *stacks,
                          const struct nettrace_round *round, struct sink *sink) {
    AUTO(interner) locks = interner_new();
    AUTO(interner) waiters = interner_new();
    AUTO(interner) present = interner_new();
    struct nettrace_lock_state moment = {.time = round->time, .locks = locks, .waiters = waiters, .present = present};
    vec_each(wait, &process->waits)
        apply_wait(&moment, wait);
    vec_each(position, &round->positions)
        interner_add(present, KEY_OF(position->thread));
    struct profile *profile = nettrace_profiles_new(sink, PROFILE_THREAD, round->time, round->time);
    profile_add_type(profile, "threads", "count");
    vec_each(position, &round->positions)
        add_thread(process, stacks, &moment, position, profile);
    vec_free(&moment.owners);
    vec_free(&moment.waits);
}

void nettrace_threads_publish(const struct nettrace *process, struct nettrace_stacks *stacks, struct sink *sink) {
    size_t all = process->rounds.count;
    size_t count = MIN(all, MAX_SNAPSHOTS);
    for (size_t i = 0; i < count; i++)
        publish_round(process, stacks, &process->rounds.items[count > 1 ? i * (all - 1) / (count - 1) : 0], sink);
}
