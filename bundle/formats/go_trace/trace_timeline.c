#include "formats/go_trace/trace_timeline.h"

#include "base/timestamp.h"

static const char *const series_names[TRACK_COUNT] = {
    [TRACK_RUNNING] = "go_trace_running_goroutines",
    [TRACK_RUNNABLE] = "go_trace_runnable_goroutines",
    [TRACK_SYSCALL] = "go_trace_syscall_goroutines",
    [TRACK_ASSISTING] = "go_trace_assisting_goroutines",
    [TRACK_GC_ACTIVE] = "go_trace_gc_active_ratio",
    [TRACK_PAUSE] = "go_trace_gc_pause_seconds",
    [TRACK_HEAP] = "go_trace_heap_bytes",
    [TRACK_HEAP_GOAL] = "go_trace_heap_goal_bytes",
    [TRACK_PROCESSORS] = "go_trace_processors",
};

void trace_timeline_init(struct trace_timeline *timeline) {
    timeline->slot_width = 25 * MILLISECOND;
}

static void double_slot_width(struct trace_timeline *timeline) {
    for (enum trace_track track = 0; track < TRACK_COUNT; track++) {
        uint64_t *values = timeline->values[track];
        uint64_t *last = timeline->last[track];
        for (size_t i = 0; i < TRACE_TIMELINE_SLOTS / 2; i++) {
            uint64_t a = values[2 * i];
            uint64_t b = values[2 * i + 1];
            values[i] = track < TRACK_PAUSE ? a + b : MAX(a, b);
            last[i] = last[2 * i + 1] ? last[2 * i + 1] : last[2 * i];
        }
        for (size_t i = TRACE_TIMELINE_SLOTS / 2; i < TRACE_TIMELINE_SLOTS; i++)
            values[i] = last[i] = 0;
    }
    timeline->slot_width *= 2;
}

static size_t slot_of(struct trace_timeline *timeline, uint64_t time) {
    if (time - timeline->last_slot * timeline->slot_width < timeline->slot_width)
        return timeline->last_slot;
    while (time / timeline->slot_width >= TRACE_TIMELINE_SLOTS)
        double_slot_width(timeline);
    timeline->last_slot = time / timeline->slot_width;
    return timeline->last_slot;
}

void trace_timeline_add_span(struct trace_timeline *timeline, enum trace_track track, uint64_t from, uint64_t to) {
    for (size_t slot = slot_of(timeline, to); from < to; slot--) {
        uint64_t begin = MAX(from, slot * timeline->slot_width);
        timeline->values[track][slot] += to - begin;
        to = begin;
    }
}

void trace_timeline_set_gauge(struct trace_timeline *timeline, enum trace_track track, uint64_t time, uint64_t value) {
    size_t slot = slot_of(timeline, time);
    timeline->values[track][slot] = MAX(timeline->values[track][slot], value);
    timeline->last[track][slot] = value;
}

static struct series *track_series(enum trace_track track, bool relative, struct sink *sink) {
    struct series *series =
        series_set_get(&sink->evidence->series, pool_add_string(sink->pool, bytes_of(series_names[track])), 0);
    series->file = sink->file;
    series->relative = relative;
    return series;
}

/* Each point has the time at which its slot ends. */
void trace_timeline_publish(struct trace_timeline *timeline, int64_t start, uint64_t duration, struct sink *sink) {
    size_t count = slot_of(timeline, duration - 1) + 1;
    for (enum trace_track track = 0; track < TRACK_COUNT; track++) {
        uint64_t carried = 0;
        for (size_t slot = 0; slot < count; slot++) {
            uint64_t end = MIN((slot + 1) * timeline->slot_width, duration);
            double value = (double)timeline->values[track][slot];
            if (track < TRACK_PAUSE)
                value /= (double)(end - slot * timeline->slot_width);
            else if (track == TRACK_PAUSE)
                value /= (double)SECOND;
            else if (timeline->last[track][slot])
                carried = timeline->last[track][slot];
            else
                value = (double)carried;
            if (track <= TRACK_PAUSE || carried) {
                struct series *series = track_series(track, !start, sink);
                vec_push(&series->points, (struct point){wrapping_add(start, (int64_t)end), value});
            }
        }
    }
}
