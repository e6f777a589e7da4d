/* The goroutines that exist, by their ids. Unlike an interner it forgets, so memory follows those alive at once. */
#pragma once

#include "formats/go_trace/trace_totals.h"

struct trace_goroutine {
    uint64_t id;
    struct trace_goroutine *next;  /* in its bucket, or among the spare ones */
    uint64_t sequence, generation; /* the decoder's, to put events in order */

    enum goroutine_activity activity;
    uint32_t stack;         /* that its present wait is booked under */
    uint32_t reason;        /* why it last blocked; 0 where that is unknown */
    uint32_t root_function; /* the name of its outermost function; 0 until a stack shows it */
    uint64_t since;
    uint64_t times[ACTIVITY_COUNT];

    uint64_t lock_acquired_at; /* it can't have held a contended lock for longer than since then */
    uint64_t assist_since;     /* 0: it is not helping the garbage collector */
    uint32_t assist_stack;
    bool has_run;
    bool is_acquiring_lock; /* it waits for a lock, or has yet to run after that */
};

struct goroutine_table {
    struct arena *arena;
    struct trace_goroutine **buckets;
    struct trace_goroutine *free_list;
    uint64_t multiplier; /* odd, and different in each run, so that input can't be made to collide */
    unsigned bits;
    size_t count;
    bool over_limit; /* some were not added */
};

void goroutine_table_init(struct goroutine_table *living, struct arena *arena);
void goroutine_table_free(struct goroutine_table *living);

static inline struct trace_goroutine **goroutine_table_bucket(const struct goroutine_table *living, uint64_t id) {
    return &living->buckets[id * living->multiplier >> (64 - living->bits)];
}

/* NULL if there is none. */
static inline struct trace_goroutine *goroutine_table_find(const struct goroutine_table *living, uint64_t id) {
    struct trace_goroutine *goroutine = *goroutine_table_bucket(living, id);
    while (goroutine && goroutine->id != id)
        goroutine = goroutine->next;
    return goroutine;
}

/* A zeroed one, for an id that is not there; NULL past the limit. Its memory lasts as long as the arena, and is used
 * again once it is removed. */
struct trace_goroutine *goroutine_table_add(struct goroutine_table *living, uint64_t id);
void goroutine_table_remove(struct goroutine_table *living, struct trace_goroutine *goroutine);
