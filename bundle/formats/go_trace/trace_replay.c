#include "formats/go_trace/trace_replay.h"

#include "base/limit.h"

struct trace_replay *trace_replay_new(int version) {
    struct trace_replay *replay = xcalloc(1, sizeof *replay);
    replay->version = version;
    replay->arena = arena_new();
    trace_dictionary_init(&replay->dictionary);
    batch_merge_init(&replay->merge, replay->arena);
    trace_scheduler_init(&replay->scheduler, replay->arena, &replay->dictionary);
    return replay;
}

void trace_replay_free(struct trace_replay *replay) {
    trace_scheduler_free(&replay->scheduler);
    batch_merge_free(&replay->merge);
    trace_dictionary_free(&replay->dictionary);
    vec_free(&replay->processors);
    arena_free(replay->arena);
    free(replay);
}

struct error *trace_replay_run(struct trace_replay *replay, struct bytes data, const struct trace_decoder *decoder) {
    replay->generation++;
    if (!batch_merge_run(&replay->merge, data, decoder, replay))
        return error_new("it is damaged: an event is unknown or incomplete");
    if (replay->merge.over_limit || replay->scheduler.goroutines.over_limit)
        return limit_error(LIMIT_TRACE_GOROUTINES, "it has too many %s",
                           replay->merge.over_limit ? "threads" : "goroutines at once");
    if (replay->scheduler.totals.over_limit || replay->dictionary.over_limit)
        return limit_error(LIMIT_TRACE_STACKS, "it has too many different stacks");
    return NULL;
}

void trace_replay_publish(struct trace_replay *replay, struct sink *sink) {
    struct trace_scheduler *scheduler = &replay->scheduler;
    trace_scheduler_finish(scheduler);
    trace_totals_publish(&scheduler->totals, &replay->dictionary, replay->start, (int64_t)scheduler->now, sink);
    if (!(sink->skipped_shapes & SHAPE_SERIES))
        trace_timeline_publish(&scheduler->timeline, replay->start, scheduler->now, sink);
}
