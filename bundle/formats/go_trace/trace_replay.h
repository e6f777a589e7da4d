/* The state of the reader while it replays one trace. It touches the bundle's pool only in trace_replay_publish. */
#pragma once

#include "base/timestamp.h"
#include "formats/go_trace/batch_merge.h"
#include "formats/go_trace/trace_scheduler.h"

/* What Go calls a P. It is tracked only because the order of other events depends on it. */
struct trace_processor {
    uint64_t sequence, generation;
    uint64_t status;
    const struct event_stream *owner;
};

struct trace_replay {
    int version; /* of the format: 22 stands for Go 1.22 */
    struct arena *arena;
    struct trace_dictionary dictionary;
    struct batch_merge merge;
    struct trace_scheduler scheduler;
    VEC(struct trace_processor) processors;

    double tick_ns;          /* the length of a tick; 0 until the trace has given its frequency */
    uint64_t base_ticks;     /* the trace's clock at `base_time` */
    uint64_t base_time;      /* in nanoseconds since the start of the trace, like all times in this folder */
    int64_t start;           /* the wall-clock time of that start, which traces have from Go 1.25 on; else 0 */
    bool stop_at_start;      /* read only until `start` is known */
    bool skip_events;        /* read only the clock, the strings and the stacks */
    bool is_truncated;       /* the trace ends too early */
    uint64_t generation;     /* counted from 1 */
    bool in_initial_listing; /* a v1 trace is still listing the goroutines that existed before it */
    uint32_t v1_reasons[64]; /* the reason string for each type of v1 blocking event; 0 until it is first used */
};

struct trace_replay *trace_replay_new(int version);
void trace_replay_free(struct trace_replay *replay);
DEFINE_AUTO(trace_replay, trace_replay_free)

static inline uint64_t trace_replay_time(const struct trace_replay *replay, uint64_t ticks) {
    const double max_time = 1e17; /* three years; keeps sums from overflowing when the clock is damaged */
    int64_t elapsed = (int64_t)(ticks - replay->base_ticks);
    double time = (double)(int64_t)replay->base_time + (double)MAX(elapsed, 0) * replay->tick_ns;
    return (uint64_t)(int64_t)MIN(time, max_time);
}

/* Advances the scheduler's clock to an event. As in Go's own reader, events are at least a nanosecond apart. */
static inline void trace_replay_advance(struct trace_replay *replay, uint64_t ticks) {
    uint64_t time = trace_replay_time(replay, ticks);
    replay->scheduler.now = MAX(time, replay->scheduler.now + 1);
}

/* Replays the batches that were added to `replay->merge`. Fails if they are damaged or exceed a limit. */
struct error *trace_replay_run(struct trace_replay *replay, struct bytes data, const struct trace_decoder *decoder)
    MUST_USE;

void trace_replay_publish(struct trace_replay *replay, struct sink *sink);
