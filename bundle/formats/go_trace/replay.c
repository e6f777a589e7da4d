#include "formats/go_trace/replay.h"

#include "base/limit.h"

struct replay *replay_new(int version) {
    struct replay *replay = xcalloc(1, sizeof *replay);
    replay->version = version;
    replay->arena = arena_new();
    dictionary_init(&replay->dictionary);
    lanes_init(&replay->lanes, replay->arena);
    scheduler_init(&replay->scheduler, replay->arena, &replay->dictionary);
    return replay;
}

void replay_free(struct replay *replay) {
    scheduler_free(&replay->scheduler);
    lanes_free(&replay->lanes);
    dictionary_free(&replay->dictionary);
    vec_free(&replay->processors);
    arena_free(replay->arena);
    free(replay);
}

struct error *replay_run(struct replay *replay, struct bytes data, const struct dialect *dialect) {
    replay->generation++;
    if (!lanes_merge(&replay->lanes, data, dialect, replay))
        return error_new("it is damaged: an event is unknown or incomplete");
    if (replay->lanes.full || replay->scheduler.goroutines.full)
        return limit_error(LIMIT_ON_TRACE_GOROUTINES, "it has too many %s",
                           replay->lanes.full ? "threads" : "goroutines at once");
    if (replay->scheduler.accounts.full || replay->dictionary.full)
        return limit_error(LIMIT_ON_TRACE_STACKS, "it has too many different stacks");
    return NULL;
}

void replay_publish(struct replay *replay, struct sink *sink) {
    struct scheduler *scheduler = &replay->scheduler;
    scheduler_finish(scheduler);
    accounts_publish(&scheduler->accounts, &replay->dictionary, replay->start, (int64_t)scheduler->now, sink);
    if (!(sink->skip & SHAPE_SERIES))
        timeline_publish(&scheduler->timeline, replay->start, scheduler->now, sink);
}
