/* Counts and times, summed by stack, that become the profiles of a trace. Stacks and strings are ids in the trace's
 * dictionary until they are published. */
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
    uint32_t kind; /* an enum profile_kind */
    uint32_t stack;
    uint32_t other;  /* wakeup: the waiter's stack. spawn, activity: the goroutine's root function */
    uint32_t detail; /* wakeup, pause: the reason. activity: which one, or ACTIVITY_GONE to count the goroutines */
};

struct trace_total {
    struct trace_total_key key;
    uint64_t count, time, hold_time;
};

enum { TRACE_TOTALS_CACHE_SIZE = 4096 };

struct trace_totals {
    struct interner *keys;
    VEC(struct trace_total) all; /* the first absorbs whatever is over the limit, and is not published */
    /* A direct-mapped cache of indexes into `all`. Nearly every event adds to a total, usually a recent one. */
    uint32_t cache[TRACE_TOTALS_CACHE_SIZE];
    bool over_limit;
};

void trace_totals_init(struct trace_totals *totals);
void trace_totals_free(struct trace_totals *totals);

/* Returns the key's index in `all`, without using the cache. */
uint32_t trace_totals_find_or_add(struct trace_totals *totals, struct trace_total_key key);

/* Counts one occurrence that took `time`. The result is valid until the next call. */
static inline struct trace_total *trace_totals_add(struct trace_totals *totals, struct trace_total_key key,
                                                   uint64_t time) {
    uint32_t *recent =
        &totals->cache[(key.stack * 13 + key.other * 1021 + key.detail * 67 + key.kind) % TRACE_TOTALS_CACHE_SIZE];
    if (memcmp(&totals->all.items[*recent].key, &key, sizeof key) != 0)
        *recent = trace_totals_find_or_add(totals, key);
    struct trace_total *total = &totals->all.items[*recent];
    total->count++;
    total->time += time;
    return total;
}

/* Returns an empty profile of one of the kinds that a trace produces, with its sample types. */
struct profile *trace_totals_new_profile(struct pool *pool, enum profile_kind kind, int64_t start, int64_t duration);

void trace_totals_publish(const struct trace_totals *totals, struct trace_dictionary *dictionary, int64_t start,
                          int64_t duration, struct sink *sink);
