/* Follows each goroutine from one activity to the next, and books the time. Everything happens at `now`. A damaged
 * trace may name a goroutine that is NULL or gone, and then nothing happens. */
#pragma once

#include "formats/go_trace/goroutine_table.h"
#include "formats/go_trace/trace_timeline.h"

struct trace_scheduler {
    uint64_t now;
    struct trace_dictionary *dictionary;
    struct goroutine_table goroutines;
    struct trace_totals totals;
    struct trace_timeline timeline;
    VEC(uint8_t) activity_by_reason; /* by reason, once it has been looked at */
    uint32_t lock_reason;
    uint64_t gc_since, paused_since; /* 0: it is not */
    struct trace_total_key pause;
};

void trace_scheduler_init(struct trace_scheduler *scheduler, struct arena *arena, struct trace_dictionary *dictionary);
void trace_scheduler_free(struct trace_scheduler *scheduler);

/* A goroutine that the trace finds there. If it is new, it counts as having done this `since` then.
 * `stack` is any of its own. */
struct trace_goroutine *trace_scheduler_observe(struct trace_scheduler *scheduler, uint64_t id,
                                                enum goroutine_activity activity, uint32_t stack, uint64_t since);

/* One that the stack `creator` starts now. */
struct trace_goroutine *trace_scheduler_spawn(struct trace_scheduler *scheduler, uint64_t id,
                                              enum goroutine_activity activity, uint32_t stack, uint32_t creator);

/* `stack` is its own, or 0. */
void trace_scheduler_set_activity(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine,
                                  enum goroutine_activity activity, uint32_t stack);
void trace_scheduler_block(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine, uint32_t reason,
                           uint32_t stack);

/* `stack` is the waker's. Timers and the network have neither. */
void trace_scheduler_unblock(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine,
                             struct trace_goroutine *waker, uint32_t stack);

void trace_scheduler_begin_assist(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine, uint32_t stack);
void trace_scheduler_end_assist(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine);

/* The world is stopped, and started again. */
void trace_scheduler_begin_pause(struct trace_scheduler *scheduler, uint32_t reason, uint32_t stack);
void trace_scheduler_end_pause(struct trace_scheduler *scheduler);

void trace_scheduler_set_gc_active(struct trace_scheduler *scheduler, bool collecting);

static inline void trace_scheduler_set_gauge(struct trace_scheduler *scheduler, enum trace_track track,
                                             uint64_t value) {
    trace_timeline_set_gauge(&scheduler->timeline, track, scheduler->now, value);
}

/* Books what is still going on when the trace ends. */
void trace_scheduler_finish(struct trace_scheduler *scheduler);
