/* The goroutines that exist, by their ids. Unlike an interner it forgets, so memory follows those alive at once. */
#pragma once

#include "formats/go_trace/accounts.h"

struct goroutine {
    uint64_t id;
    struct goroutine *next;        /* in its bucket, or among the spare ones */
    uint64_t sequence, generation; /* the decoder's, to put events in order */

    enum activity activity;
    uint32_t stack;  /* that its present wait is booked under */
    uint32_t reason; /* why it last blocked; 0 where that is unknown */
    uint32_t group;  /* the name of its outermost function; 0 until a stack shows it */
    uint64_t since;
    uint64_t times[ACTIVITY_COUNT];

    uint64_t acquired;     /* it can't have held a contended lock for longer than since then */
    uint64_t assist_since; /* 0: it is not helping the garbage collector */
    uint32_t assist_stack;
    bool has_run;
    bool acquiring; /* it waits for a lock, or has yet to run after that */
};

struct living {
    struct arena *arena;
    struct goroutine **buckets;
    struct goroutine *spare;
    uint64_t multiplier; /* odd, and different in each run, so that input can't be made to collide */
    unsigned bits;
    size_t count;
    bool full; /* some were not added */
};

void living_init(struct living *living, struct arena *arena);
void living_free(struct living *living);

static inline struct goroutine **living_bucket(const struct living *living, uint64_t id) {
    return &living->buckets[id * living->multiplier >> (64 - living->bits)];
}

/* NULL if there is none. */
static inline struct goroutine *living_find(const struct living *living, uint64_t id) {
    struct goroutine *goroutine = *living_bucket(living, id);
    while (goroutine && goroutine->id != id)
        goroutine = goroutine->next;
    return goroutine;
}

/* A zeroed one, for an id that is not there; NULL past the limit. Its memory lasts as long as the arena, and is used
 * again once it is removed. */
struct goroutine *living_add(struct living *living, uint64_t id);
void living_remove(struct living *living, struct goroutine *goroutine);
