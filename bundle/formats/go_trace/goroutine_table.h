/* The live goroutines of a trace, by id: a chained hash table with multiplicative hashing. Unlike an interner it can
 * remove entries, so its memory follows the number of goroutines that are alive at once. */
#pragma once

#include "formats/go_trace/trace_totals.h"

struct trace_goroutine {
    uint64_t id;
    struct trace_goroutine *next;  /* in its bucket, or in the free list */
    uint64_t sequence, generation; /* used by the decoder to order events */

    enum goroutine_activity activity;
    uint32_t stack;         /* the stack that its current wait is counted under */
    uint32_t reason;        /* why it last blocked; 0 if unknown */
    uint32_t root_function; /* the name of its outermost function; 0 until a stack shows it */
    uint64_t since;         /* when `activity` began */
    uint64_t times[ACTIVITY_COUNT];

    uint64_t lock_acquired_at; /* the earliest time from which it can have held a contended lock */
    uint64_t assist_since;     /* when its GC assist began; 0 if it is not assisting */
    uint32_t assist_stack;
    bool has_run;
    bool is_acquiring_lock; /* it is blocked on a lock, or has not run since it was */
};

struct goroutine_table {
    struct arena *arena;
    struct trace_goroutine **buckets;
    struct trace_goroutine *free_list;
    uint64_t multiplier; /* odd, and random for each run, so that no input can force collisions */
    unsigned bits;
    size_t count;
    bool over_limit; /* some were not added */
};

void goroutine_table_init(struct goroutine_table *table, struct arena *arena);
void goroutine_table_free(struct goroutine_table *table);

static inline struct trace_goroutine **goroutine_table_bucket(const struct goroutine_table *table, uint64_t id) {
    return &table->buckets[id * table->multiplier >> (64 - table->bits)];
}

/* Returns NULL if there is no such goroutine. */
static inline struct trace_goroutine *goroutine_table_find(const struct goroutine_table *table, uint64_t id) {
    struct trace_goroutine *goroutine = *goroutine_table_bucket(table, id);
    while (goroutine && goroutine->id != id)
        goroutine = goroutine->next;
    return goroutine;
}

/* Adds a zeroed goroutine with an id that is not in the table. Returns NULL if the table is at its limit. The memory
 * stays valid as long as the arena, but is reused after the goroutine is removed. */
struct trace_goroutine *goroutine_table_add(struct goroutine_table *table, uint64_t id);
void goroutine_table_remove(struct goroutine_table *table, struct trace_goroutine *goroutine);
