/* The locks that threads wait for in the last snapshot, by the thread that holds them where that is known. */
#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "facts/history.h"
#include "facts/stacks/blame.h"
#include "facts/stacks/stops.h"
#include "facts/tables/tables.h"

enum { MOST_ROWS = 50 };

struct thread {
    struct sample sample;
    int64_t id, owner, turns;
    double still_since; /* it has not run since this snapshot's time */
    size_t waiters;
    const struct thread *waiter; /* one of them: the one that it waits for, if any does */
    size_t walk;                 /* the first that came by, from 1 */
    size_t cycle;                /* the length of the one that it is in, or 0 */
};

struct threads {
    struct interner *ids;
    VEC(struct thread) all;
};

struct lock_row {
    const char *function, *thread, *holder, *holder_thread, *holder_wait, *file;
    double waiters, stuck, cycle;
    bool holder_gone;
    struct texts stack, holder_stack;
};

static int64_t number_of(const struct pool *pool, labels_id labels, const char *key) {
    const struct label *label = pool_find_label(pool, labels, key);
    return label ? label->number : 0;
}

static struct thread *find(const struct threads *threads, int64_t id) {
    uint32_t position = id ? interner_find(threads->ids, KEY_OF(id)) : INTERNER_ABSENT;
    return position < threads->all.count ? &threads->all.items[position] : NULL;
}

static void read_last(struct threads *threads, const struct profile *last, double time) {
    vec_each(sample, &last->samples) {
        struct thread thread = {.sample = *sample,
                                .id = number_of(last->pool, sample->labels, "tid"),
                                .owner = number_of(last->pool, sample->labels, LABEL_LOCK_OWNER),
                                .turns = number_of(last->pool, sample->labels, LABEL_TURNS),
                                .still_since =
                                    time - timestamp_seconds(number_of(last->pool, sample->labels, LABEL_STILL))};
        *vec_at(&threads->all, interner_add(threads->ids, KEY_OF(thread.id))) = thread;
    }
}

static void read_earlier(const struct threads *threads, const struct profile *profile, double time) {
    vec_each(sample, &profile->samples) {
        struct thread *thread = find(threads, number_of(profile->pool, sample->labels, "tid"));
        if (thread && thread->turns && thread->turns == number_of(profile->pool, sample->labels, LABEL_TURNS))
            thread->still_since = fmin(thread->still_since, time);
    }
}

/* A thread waits for one other at most, so each walk ends at a thread that does not wait, or goes round a cycle. */
static void find_cycles(const struct threads *threads) {
    size_t walk = 0;
    vec_each(start, &threads->all) {
        struct thread *at = start;
        for (walk++; at && !at->walk; at = find(threads, at->owner))
            at->walk = walk;
        if (!at || at->walk != walk)
            continue;
        size_t length = 1;
        for (const struct thread *next = find(threads, at->owner); next && next != at;
             next = find(threads, next->owner))
            length++;
        for (; at && !at->cycle; at = find(threads, at->owner))
            at->cycle = length;
    }
}

static const char *name_of(struct facts *facts, const struct thread *thread) {
    const char *name = pool_label_text(facts->pool, thread->sample.labels, "thread");
    return arena_printf(facts->arena, name ? "%lld (%s)" : "%lld", (long long)thread->id, name);
}

static struct lock_row describe(struct facts *facts, const struct thread *waiter, const struct thread *holder,
                                double now) {
    struct stop stop = stops_find(facts->code, facts->roles, waiter->sample.stack, NULL);
    struct lock_row row = {.function = facts_name(facts, stop.site),
                           .thread = name_of(facts, waiter),
                           .waiters = holder ? (double)holder->waiters : 1,
                           .stuck = now - waiter->still_since,
                           .holder_gone = waiter->owner && !holder,
                           .stack = blame_names(facts->arena, facts->pool, waiter->sample.stack)};
    if (!holder)
        return row;
    stop = stops_find(facts->code, facts->roles, holder->sample.stack, NULL);
    row.holder = facts_name(facts, stop.site);
    row.holder_thread = name_of(facts, holder);
    row.holder_wait = stop.wait->name;
    row.holder_stack = blame_names(facts->arena, facts->pool, holder->sample.stack);
    row.cycle = (double)holder->cycle;
    row.stuck = holder->cycle ? fmin(row.stuck, now - holder->still_since) : row.stuck;
    return row;
}

static void count_waiters(const struct threads *threads) {
    vec_each(thread, &threads->all) {
        struct thread *holder = find(threads, thread->owner);
        if (!holder)
            continue;
        holder->waiters++;
        if (!holder->waiter || thread->cycle ||
            (!holder->waiter->cycle && thread->still_since < holder->waiter->still_since))
            holder->waiter = thread;
    }
}

typedef VEC(struct lock_row) lock_rows;

/* Without a holder to go by, those who wait in one function are one row. */
static void add_unheld(struct facts *facts, const struct threads *threads, double now, lock_rows *rows) {
    AUTO(interner) sites = interner_new();
    size_t first = rows->count;
    vec_each(thread, &threads->all) {
        struct stop stop = stops_find(facts->code, facts->roles, thread->sample.stack, NULL);
        if (find(threads, thread->owner) || !stops_is_lock(stop.wait))
            continue;
        struct lock_row *row = vec_at(rows, first + interner_add(sites, KEY_OF(stop.site)));
        double waiters = row->waiters + 1;
        if (!row->thread || now - thread->still_since > row->stuck)
            *row = describe(facts, thread, NULL, now);
        row->waiters = waiters;
    }
}

static int longest_queue_first(const void *left, const void *right) {
    const struct lock_row *a = left;
    const struct lock_row *b = right;
    if (a->cycle != b->cycle)
        return COMPARE(b->cycle, a->cycle);
    return a->waiters != b->waiters ? COMPARE(b->waiters, a->waiters) : strcmp(a->thread, b->thread);
}

static struct rows make_locks(struct facts *facts) {
    AUTO_FREE profile_list profiles = history_profiles(facts, PROFILE_THREAD, PROFILE_SNAPSHOT, NULL);
    if (profiles.count == 0)
        return facts_absent(facts, "thread", "thread snapshot");
    struct history history = history_of(facts, &profiles, NULL);
    double now = history.times[history.length - 1];
    AUTO(interner) ids = interner_new();
    struct threads threads = {.ids = ids};
    read_last(&threads, *vec_last(&profiles), now);
    for (size_t at = 0; at < history.length; at++)
        read_earlier(&threads, history.profiles[at], history.times[at]);
    find_cycles(&threads);
    count_waiters(&threads);

    AUTO_FREE lock_rows rows = {0};
    vec_each(thread, &threads.all) {
        const struct thread *holder = find(&threads, thread->owner);
        if (holder && holder->waiter == thread)
            vec_push(&rows, describe(facts, thread, holder, now));
    }
    add_unheld(facts, &threads, now, &rows);
    vec_each(row, &rows)
        row->file = (*vec_last(&profiles))->file;
    vec_free(&threads.all);
    vec_sort(&rows, longest_queue_first);
    rows.count = MIN(rows.count, MOST_ROWS);
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column columns[] = {
    COLUMN(lock_row, function, TYPE_FUNCTION, "where a thread waits for the lock"),
    COLUMN(lock_row, thread, TYPE_TEXT, "that thread's id and name"),
    COLUMN(lock_row, waiters, TYPE_NUMBER, "how many threads wait for the same holder, or else in that function"),
    COLUMN(lock_row, stuck, TYPE_DURATION, "for how much of the capture that thread has not run"),
    COLUMN(lock_row, holder, TYPE_FUNCTION, "where the thread that holds the lock stands"),
    COLUMN(lock_row, holder_thread, TYPE_TEXT, "the holder's id and name"),
    COLUMN(lock_row, holder_wait, TYPE_TEXT, "what the holder waits for; or running"),
    COLUMN(lock_row, holder_gone, TYPE_BOOLEAN, "whether the holder has ended"),
    COLUMN(lock_row, cycle, TYPE_NUMBER, "how many threads, with the holder, wait for each other in a ring; or 0"),
    COLUMN(lock_row, stack, TYPE_STACK, "the waiting thread's stack"),
    COLUMN(lock_row, holder_stack, TYPE_STACK, "the holder's stack"),
    COLUMN(lock_row, file, TYPE_TEXT, "the last thread snapshot's file"),
    {0},
};

const struct fact_table threads_locks_table = {
    {"threads.locks", "threads that wait for a lock, by its holder", sizeof(struct lock_row), columns},
    make_locks,
    true};
