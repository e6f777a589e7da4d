/* Counts and times by stack, which become a trace's profiles. Stacks and strings are the dictionary's. */
#pragma once

#include "formats/common/format.h"
#include "formats/go_trace/trace_dictionary.h"

/* What a goroutine is doing. Those from ACTIVITY_SYNC on are blocked. */
enum goroutine_activity {
    ACTIVITY_GONE,
    ACTIVITY_RUNNING,
    ACTIVITY_RUNNABLE,
    ACTIVITY_SYSCALL,
    ACTIVITY_SYNC,
    ACTIVITY_NET,
    ACTIVITY_GC,
    ACTIVITY_OTHER, /* asleep, or blocked since before the trace */
    ACTIVITY_COUNT
};

struct trace_total_key {
    uint32_t kind; /* of the profile */
    uint32_t stack;
    uint32_t other;  /* wakeup: the waiter's stack. spawn, activity: the goroutines' function */
    uint32_t detail; /* wakeup, pause: the reason. activity: which one, or ACTIVITY_GONE to count the goroutines */
};

struct trace_total {
    struct trace_total_key key;
    uint64_t count, time, hold_time;
};

enum { TRACE_TOTALS_CACHE_SIZE = 4096 };

struct trace_totals {
    struct interner *keys;
    VEC(struct trace_total) all;             /* the first takes what is past the limit, and is not published */
    uint32_t cache[TRACE_TOTALS_CACHE_SIZE]; /* nearly every event books something, and most do so where one just did */
    bool over_limit;
};

void trace_totals_init(struct trace_totals *accounts);
void trace_totals_free(struct trace_totals *accounts);

uint32_t trace_totals_find_or_add(struct trace_totals *accounts, struct trace_total_key key);

/* Counts one more, which took `time`. The address is good until the next call. */
static inline struct trace_total *trace_totals_add(struct trace_totals *accounts, struct trace_total_key key,
                                                   uint64_t time) {
    uint32_t *recent =
        &accounts->cache[(key.stack * 13 + key.other * 1021 + key.detail * 67 + key.kind) % TRACE_TOTALS_CACHE_SIZE];
    if (memcmp(&accounts->all.items[*recent].key, &key, sizeof key) != 0)
        *recent = trace_totals_find_or_add(accounts, key);
    struct trace_total *account = &accounts->all.items[*recent];
    account->count++;
    account->time += time;
    return account;
}

/* An empty profile of one of a trace's kinds, with its sample types. */
struct profile *trace_totals_new_profile(struct pool *pool, enum profile_kind kind, int64_t start, int64_t duration);

void trace_totals_publish(const struct trace_totals *accounts, struct trace_dictionary *dictionary, int64_t start,
                          int64_t duration, struct sink *sink);
