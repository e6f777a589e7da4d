/* A trace is written in batches, each by one thread (or, before Go 1.22, one processor). The batches of one writer are
 * a lane, and the lanes are merged into the one order in which their events happened. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "base/vec.h"

enum { LANE_ARGUMENTS = 4 };

struct lane {
    /* The event that is next. */
    uint64_t ticks;
    unsigned type;
    uint64_t arguments[LANE_ARGUMENTS];

    struct cursor in;                /* the rest of its batch */
    uint32_t next_batch, last_batch; /* from 1 */

    /* The decoder's, which outlast the batches. */
    struct goroutine *goroutine; /* the one that runs here, or NULL */
    uint32_t processor;          /* from 1 */
    uint32_t call_stack;         /* of a system call that may yet turn out to block */
    uint64_t call_time;          /* 0: there is none */
};

struct lane_batch {
    uint64_t ticks;
    uint32_t offset, length, next;
};

struct lanes {
    struct arena *arena;
    struct interner *writers;
    VEC(struct lane *) all;    /* by writer */
    VEC(struct lane *) filled; /* those that have batches */
    VEC(struct lane_batch) batches;
    uint64_t forced; /* events that had to be played although what they wait for never came */
    bool full;       /* writers past the limit have shared a lane */
};

struct replay;

struct dialect {
    /* Reads the next event from `lane->in`, which is not empty. False if it was only something to pass over.
     * Damage is an overrun of the cursor. */
    bool (*decode)(struct lane *lane);
    /* Whether all has happened that the event must follow. Clocks alone don't settle that. */
    bool (*is_due)(struct replay *replay, const struct lane *lane);
    void (*play)(struct replay *replay, struct lane *lane);
};

void lanes_init(struct lanes *lanes, struct arena *arena);
void lanes_free(struct lanes *lanes);

/* The writer's lane, which lives in the arena. */
struct lane *lanes_get(struct lanes *lanes, uint64_t writer);

void lanes_add_batch(struct lanes *lanes, uint64_t writer, uint64_t ticks, size_t offset, size_t length);

/* Plays and forgets the batches, whose offsets are into `data`. False if it stopped at damage. */
bool lanes_merge(struct lanes *lanes, struct bytes data, const struct dialect *dialect, struct replay *replay);
