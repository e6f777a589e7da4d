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
    uint32_t other;  /* wakeup: the waiter's wait site. spawn, activity: the goroutine's root function */
    uint32_t detail; /* wakeup, pause: the reason. activity: which one, or ACTIVITY_GONE to count the goroutines */
};

struct trace_total {
    struct trace_total_key key;
    uint64_t count, time, hold_time;
};

/* A hash table with linear probing. Nearly every event adds to a total, so it avoids the interner's general hash
 * function and its two further loads for each lookup. */
struct trace_totals {
    VEC(struct trace_total)
    all;                     /* in order of first use; entry 0 absorbs what is over the limit, and is not published */
    uint32_t *slots;         /* indexes into `all`; 0 marks an empty slot */
    unsigned bits;           /* there are 2^bits slots */
    uint64_t multipliers[2]; /* random for each run, so that no input can force collisions */
    bool over_limit;
};

void trace_totals_init(struct trace_totals *totals);
void trace_totals_free(struct trace_totals *totals);

/* Returns the slot that holds `key`, or the empty one where it would go. */
static inline uint32_t *trace_totals_find_slot(const struct trace_totals *totals, struct trace_total_key key) {
    uint64_t hash = ((uint64_t)key.other << 32 | key.stack) * totals->multipliers[0];
    hash = (hash ^ hash >> 32 ^ ((uint64_t)key.detail << 32 | key.kind)) * totals->multipliers[1];
    size_t mask = ((size_t)1 << totals->bits) - 1;
    size_t i = hash >> (64 - totals->bits);
    for (; totals->slots[i]; i = (i + 1) & mask) {
        const struct trace_total_key *found = &totals->all.items[totals->slots[i]].key;
        if (found->stack == key.stack && found->kind == key.kind && found->other == key.other &&
            found->detail == key.detail)
            break;
    }
    return &totals->slots[i];
}

/* Adds a key that belongs in the empty `slot`, and returns its index in `all`. */
uint32_t trace_totals_insert(struct trace_totals *totals, struct trace_total_key key, uint32_t *slot);

/* Counts one occurrence that took `time`. The result is valid until the next call. */
static inline struct trace_total *trace_totals_add(struct trace_totals *totals, struct trace_total_key key,
                                                   uint64_t time) {
    uint32_t *slot = trace_totals_find_slot(totals, key);
    uint32_t index = *slot ? *slot : trace_totals_insert(totals, key, slot);
    struct trace_total *total = &totals->all.items[index];
    total->count++;
    total->time += time;
    return total;
}

/* Returns an empty profile of one of the kinds that a trace produces, with its sample types. */
struct profile *trace_totals_new_profile(struct pool *pool, enum profile_kind kind, int64_t start, int64_t duration);

void trace_totals_publish(const struct trace_totals *totals, struct trace_dictionary *dictionary, int64_t start,
                          int64_t duration, struct sink *sink);
