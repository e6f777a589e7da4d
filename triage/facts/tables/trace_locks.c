/* Lock contention from an execution trace. A trace records who ended each wait, but in a queue that is usually just the
 * previous waiter. So a function's total delay is divided among its wakers by how long each had held the lock. */
#include <math.h>

#include "base/interner.h"
#include "facts/stacks/wait_site.h"
#include "facts/tables/trace.h"

struct lock_waiter {
    bool known, on_lock;
    double delay, holding;
};

struct lock_waiters {
    struct interner *labels;
    VEC(struct lock_waiter) all;
};

static bool unlocks(const struct facts *facts, stack_id id) {
    struct stack stack = pool_stack(facts->pool, id);
    return stack.depth && bytes_ends_with(bytes_of(frames_function_at(facts->frames, stack, 0)->name), "Unlock");
}

/* A sample's labels name the waiting function and what it called. A wait that began before the trace may have none, and
 * counts as a lock's if an Unlock ended it. */
static struct lock_waiter *waiter_of(struct facts *facts, struct lock_waiters *waiters, struct sample sample) {
    bool ended_by_unlock = !sample.labels && unlocks(facts, sample.stack);
    uint32_t key[] = {sample.labels, ended_by_unlock};
    struct lock_waiter *waiter = vec_at(&waiters->all, interner_add(waiters->labels, KEY_OF(key)));
    if (waiter->known)
        return waiter;
    *waiter = (struct lock_waiter){.known = true, .on_lock = ended_by_unlock};
    const char *called = pool_label_text(facts->pool, sample.labels, LABEL_WAIT);
    if (!called)
        return waiter;
    const struct wait_reason *wait = roles_wait(facts->config->roles, LANGUAGE_GO, bytes_of(called));
    if (wait)
        waiter->on_lock = wait_is_lock(wait);
    return waiter;
}

static void add_trace(struct facts *facts, const struct profile *wakeups, struct profile *locks) {
    AUTO(interner) labels = interner_new();
    struct lock_waiters waiters = {.labels = labels};
    for (size_t i = 0; i < wakeups->samples.count; i++) {
        struct lock_waiter *waiter = waiter_of(facts, &waiters, wakeups->samples.items[i]);
        if (!waiter->on_lock)
            continue;
        waiter->delay += trace_value(facts, wakeups, i, "delay");
        waiter->holding += trace_value(facts, wakeups, i, "holding");
    }
    for (size_t i = 0; i < wakeups->samples.count; i++) {
        const struct lock_waiter *waiter = waiter_of(facts, &waiters, wakeups->samples.items[i]);
        if (waiter->holding <= 0)
            continue;
        double delay = waiter->delay * trace_value(facts, wakeups, i, "holding") / waiter->holding;
        if (delay > 0)
            profile_add_sample(locks, wakeups->samples.items[i].stack, 0, &(int64_t){(int64_t)fmin(delay, 0x1p62)});
    }
    vec_free(&waiters.all);
}

struct profile *trace_locks(struct facts *facts) {
    AUTO_FREE profile_list traces = trace_profiles(facts, PROFILE_WAKEUP);
    if (traces.count == 0)
        return NULL;
    struct profile *locks = profile_new(facts->pool);
    locks->span = PROFILE_WINDOW;
    profile_add_type(locks, "delay", "nanoseconds");
    vec_each(trace, &traces) {
        add_trace(facts, *trace, locks);
        locks->duration = wrapping_add(locks->duration, (*trace)->duration);
        locks->file = (*trace)->file;
    }
    return locks;
}
