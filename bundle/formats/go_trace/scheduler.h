/* Follows each goroutine from one activity to the next, and books the time. Everything happens at `now`. A damaged
 * trace may name a goroutine that is NULL or gone, and then nothing happens. */
#pragma once

#include "formats/go_trace/living.h"
#include "formats/go_trace/timeline.h"

struct scheduler {
    uint64_t now;
    struct dictionary *dictionary;
    struct living goroutines;
    struct accounts accounts;
    struct timeline timeline;
    VEC(uint8_t) activities; /* by reason, once it has been looked at */
    uint32_t lock_reason;
    uint64_t collecting_since, paused_since; /* 0: it is not */
    struct account_key pause;
};

void scheduler_init(struct scheduler *scheduler, struct arena *arena, struct dictionary *dictionary);
void scheduler_free(struct scheduler *scheduler);

/* A goroutine that the trace finds there. If it is new, it counts as having done this `since` then.
 * `stack` is any of its own. */
struct goroutine *scheduler_meet(struct scheduler *scheduler, uint64_t id, enum activity activity, uint32_t stack,
                                 uint64_t since);

/* One that the stack `creator` starts now. */
struct goroutine *scheduler_spawn(struct scheduler *scheduler, uint64_t id, enum activity activity, uint32_t stack,
                                  uint32_t creator);

/* `stack` is its own, or 0. */
void scheduler_move(struct scheduler *scheduler, struct goroutine *goroutine, enum activity activity, uint32_t stack);
void scheduler_block(struct scheduler *scheduler, struct goroutine *goroutine, uint32_t reason, uint32_t stack);

/* `stack` is the waker's. Timers and the network have neither. */
void scheduler_unblock(struct scheduler *scheduler, struct goroutine *goroutine, struct goroutine *waker,
                       uint32_t stack);

void scheduler_begin_assist(struct scheduler *scheduler, struct goroutine *goroutine, uint32_t stack);
void scheduler_end_assist(struct scheduler *scheduler, struct goroutine *goroutine);

/* The world is stopped, and started again. */
void scheduler_begin_pause(struct scheduler *scheduler, uint32_t reason, uint32_t stack);
void scheduler_end_pause(struct scheduler *scheduler);

void scheduler_set_collecting(struct scheduler *scheduler, bool collecting);

static inline void scheduler_measure(struct scheduler *scheduler, enum track track, uint64_t value) {
    timeline_add_reading(&scheduler->timeline, track, scheduler->now, value);
}

/* Books what is still going on when the trace ends. */
void scheduler_finish(struct scheduler *scheduler);
