/* All that is known while one trace is read. It touches the bundle's pool only when it is published. */
#pragma once

#include "base/timestamp.h"
#include "formats/go_trace/batch_merge.h"
#include "formats/go_trace/trace_scheduler.h"

/* What Go calls a P. It is followed only because the order of other events depends on it. */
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

    double tick_ns;          /* in nanoseconds; 0 until the trace has said */
    uint64_t base_ticks;     /* the reading of the trace's clock at `base_time` */
    uint64_t base_time;      /* like every time here, in nanoseconds since the trace began */
    int64_t start;           /* when that was, which traces say from Go 1.25 on; else 0 */
    uint64_t generation;     /* counted from 1 */
    bool in_initial_listing; /* an old trace is still listing the goroutines that were there before it */
    uint32_t v1_reasons[64]; /* by the type of an old event that blocks: its reason, once it has been used */
};

struct trace_replay *trace_replay_new(int version);
void trace_replay_free(struct trace_replay *replay);
DEFINE_AUTO(trace_replay, trace_replay_free)

static inline uint64_t trace_replay_time(const struct trace_replay *replay, uint64_t ticks) {
    const double latest = 1e17; /* years: it keeps what a damaged clock says within every sum's range */
    int64_t elapsed = (int64_t)(ticks - replay->base_ticks);
    double time = (double)(int64_t)replay->base_time + (double)MAX(elapsed, 0) * replay->tick_ns;
    return (uint64_t)(int64_t)MIN(time, latest);
}

/* Moves the scheduler's clock to an event. As in Go's own reader, each comes at least a nanosecond after the last. */
static inline void trace_replay_advance(struct trace_replay *replay, uint64_t ticks) {
    uint64_t time = trace_replay_time(replay, ticks);
    replay->scheduler.now = MAX(time, replay->scheduler.now + 1);
}

/* Plays the batches that the lanes hold, which lie in `data`. It is an error if they are damaged or past a limit. */
struct error *trace_replay_run(struct trace_replay *replay, struct bytes data, const struct trace_decoder *dialect)
    MUST_USE;

void trace_replay_publish(struct trace_replay *replay, struct sink *sink);

/* The decoders, for what follows the header. Their errors say what is wrong, and not what comes of it. */
struct error *trace_v2_read(struct trace_replay *replay, struct stream *in) MUST_USE;
struct error *trace_v1_read(struct trace_replay *replay, struct stream *in) MUST_USE;
extern const struct trace_decoder trace_v2_events_decoder;
