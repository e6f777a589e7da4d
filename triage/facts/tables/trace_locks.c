/* A trace says who ended each wait for a lock, but in a queue that is mostly just the one in front. So what a function
 * lost in all is shared among those that woke it, by how long each had been holding the lock. */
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

/* The labels name the waiting function, and what it called. A wait from before the trace may have none. */
static struct lock_waiter *waiter_of(struct facts *facts, struct lock_waiters *waiters, struct sample sample) {
    uint32_t key[] = {sample.labels, !sample.labels && unlocks(facts, sample.stack)};
    struct lock_waiter *waiter = vec_at(&waiters->all, interner_add(waiters->labels, KEY_OF(key)));
    if (!waiter->known) {
        const char *called = pool_label_text(facts->pool, sample.labels, LABEL_WAIT);
        const struct wait_reason *wait = called ? roles_wait(facts->roles, LANGUAGE_GO, bytes_of(called)) : NULL;
        *waiter = (struct lock_waiter){.known = true, .on_lock = wait ? wait_is_lock(wait) : key[1]};
    }
    return waiter;
}

static void add_trace(struct facts *facts, const struct profile *wakeups, struct profile *locks) {
    AUTO(interner) labels = interner_new();
    struct lock_waiters waiters = {.labels = labels};
    for (size_t i = 0; i < wakeups->samples.count; i++) {
        struct lock_waiter *waiter = waiter_of(facts, &waiters, wakeups->samples.items[i]);
        waiter->delay += waiter->on_lock ? trace_value(facts, wakeups, i, "delay") : 0;
        waiter->holding += waiter->on_lock ? trace_value(facts, wakeups, i, "holding") : 0;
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
