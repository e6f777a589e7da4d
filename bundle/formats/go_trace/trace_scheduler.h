/* A model of Go's scheduler. It follows each goroutine from one activity to the next, and adds the time to the totals
 * and the timeline. Every call happens at `now`. In a damaged trace a goroutine argument may be NULL or already gone,
 * and the call then does nothing. */
#pragma once

#include "formats/go_trace/goroutine_table.h"
#include "formats/go_trace/trace_timeline.h"

struct trace_scheduler {
    uint64_t now;
    struct trace_dictionary *dictionary;
    struct goroutine_table goroutines;
    struct trace_totals totals;
    struct trace_timeline timeline;
    VEC(uint8_t) activity_by_reason; /* a cache, by the reason's string id; 0 until it is classified */
    uint32_t lock_reason;
    uint64_t gc_since, paused_since; /* 0 while no collection, or no pause, is in progress */
    struct trace_total_key pause;
};

void trace_scheduler_init(struct trace_scheduler *scheduler, struct arena *arena, struct trace_dictionary *dictionary);
void trace_scheduler_free(struct trace_scheduler *scheduler);

/* Reports a goroutine that already exists. If it is new to the model, it has had this activity from `since` on.
 * `stack` is any stack of that goroutine. */
struct trace_goroutine *trace_scheduler_observe(struct trace_scheduler *scheduler, uint64_t id,
                                                enum goroutine_activity activity, uint32_t stack, uint64_t since);

/* Reports a goroutine that is created now, by the stack `creator`. */
struct trace_goroutine *trace_scheduler_spawn(struct trace_scheduler *scheduler, uint64_t id,
                                              enum goroutine_activity activity, uint32_t stack, uint32_t creator);

/* `stack` is the goroutine's own, or 0. */
void trace_scheduler_set_activity(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine,
                                  enum goroutine_activity activity, uint32_t stack);
void trace_scheduler_block(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine, uint32_t reason,
                           uint32_t stack);

/* `stack` is the waker's. A wakeup by a timer or the network poller has no waker and no stack. */
void trace_scheduler_unblock(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine,
                             struct trace_goroutine *waker, uint32_t stack);

void trace_scheduler_begin_assist(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine, uint32_t stack);
void trace_scheduler_end_assist(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine);

/* A stop-the-world pause. */
void trace_scheduler_begin_pause(struct trace_scheduler *scheduler, uint32_t reason, uint32_t stack);
void trace_scheduler_end_pause(struct trace_scheduler *scheduler);

void trace_scheduler_set_gc_active(struct trace_scheduler *scheduler, bool collecting);

static inline void trace_scheduler_set_gauge(struct trace_scheduler *scheduler, enum trace_track track,
                                             uint64_t value) {
    trace_timeline_set_gauge(&scheduler->timeline, track, scheduler->now, value);
}

/* Accounts for whatever is still in progress when the trace ends. */
void trace_scheduler_finish(struct trace_scheduler *scheduler);
