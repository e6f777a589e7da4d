#include "formats/go_trace/timeline.h"

#include "base/timestamp.h"

static const char *const names[TRACK_COUNT] = {
    [TRACK_RUNNING] = "go_trace_running_goroutines",
    [TRACK_RUNNABLE] = "go_trace_runnable_goroutines",
    [TRACK_SYSCALL] = "go_trace_syscall_goroutines",
    [TRACK_ASSISTING] = "go_trace_assisting_goroutines",
    [TRACK_COLLECTING] = "go_trace_gc_active_ratio",
    [TRACK_PAUSE] = "go_trace_gc_pause_seconds",
    [TRACK_HEAP] = "go_trace_heap_bytes",
    [TRACK_GOAL] = "go_trace_heap_goal_bytes",
    [TRACK_PROCESSORS] = "go_trace_processors",
};

void timeline_init(struct timeline *timeline) {
    timeline->width = 25 * MILLISECOND;
}

static void widen(struct timeline *timeline) {
    for (enum track track = 0; track < TRACK_COUNT; track++) {
        uint64_t *values = timeline->values[track];
        uint64_t *last = timeline->last[track];
        for (size_t i = 0; i < TIMELINE_SLOTS / 2; i++) {
            uint64_t a = values[2 * i];
            uint64_t b = values[2 * i + 1];
            values[i] = track < TRACK_PAUSE ? a + b : MAX(a, b);
            last[i] = last[2 * i + 1] ? last[2 * i + 1] : last[2 * i];
        }
        for (size_t i = TIMELINE_SLOTS / 2; i < TIMELINE_SLOTS; i++)
            values[i] = last[i] = 0;
    }
    timeline->width *= 2;
}

static size_t slot_of(struct timeline *timeline, uint64_t time) {
    if (time - timeline->slot * timeline->width < timeline->width)
        return timeline->slot;
    while (time / timeline->width >= TIMELINE_SLOTS)
        widen(timeline);
    timeline->slot = time / timeline->width;
    return timeline->slot;
}

void timeline_add_span(struct timeline *timeline, enum track track, uint64_t from, uint64_t to) {
    for (size_t slot = slot_of(timeline, to); from < to; slot--) {
        uint64_t begin = MAX(from, slot * timeline->width);
        timeline->values[track][slot] += to - begin;
        to = begin;
    }
}

void timeline_add_reading(struct timeline *timeline, enum track track, uint64_t time, uint64_t value) {
    size_t slot = slot_of(timeline, time);
    timeline->values[track][slot] = MAX(timeline->values[track][slot], value);
    timeline->last[track][slot] = value;
}

static struct series *series_of(enum track track, bool relative, struct sink *sink) {
    struct series *series =
        series_set_get(&sink->evidence->series, pool_add_string(sink->pool, bytes_of(names[track])), 0);
    series->file = sink->file;
    series->relative = relative;
    return series;
}

/* A point stands at the end of its slot. */
void timeline_publish(struct timeline *timeline, int64_t start, uint64_t duration, struct sink *sink) {
    size_t count = slot_of(timeline, duration - 1) + 1;
    for (enum track track = 0; track < TRACK_COUNT; track++) {
        uint64_t carried = 0;
        for (size_t slot = 0; slot < count; slot++) {
            uint64_t end = MIN((slot + 1) * timeline->width, duration);
            double value = (double)timeline->values[track][slot];
            if (track <= TRACK_PAUSE)
                value /= track == TRACK_PAUSE ? (double)SECOND : (double)(end - slot * timeline->width);
            else if (timeline->last[track][slot])
                carried = timeline->last[track][slot];
            else
                value = (double)carried;
            if (track <= TRACK_PAUSE || carried) {
                struct series *series = series_of(track, !start, sink);
                vec_push(&series->points, (struct point){profile_sum(start, (int64_t)end), value});
            }
        }
    }
}
