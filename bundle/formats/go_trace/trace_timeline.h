/* The numbers of a trace over time. There is a fixed number of time slots. When the trace outgrows them, neighboring
 * slots are merged in pairs, which doubles their width. */
#pragma once

#include "formats/common/format.h"

enum trace_track {
    /* The mean number of goroutines (or collections) during the slot. */
    TRACK_RUNNING,
    TRACK_RUNNABLE,
    TRACK_SYSCALL,
    TRACK_ASSISTING,
    TRACK_GC_ACTIVE,
    /* The maximum in the slot, or 0. */
    TRACK_PAUSE,
    /* The maximum in the slot, or else the last value before it. */
    TRACK_HEAP,
    TRACK_HEAP_GOAL,
    TRACK_PROCESSORS,
    TRACK_COUNT
};

enum { TRACE_TIMELINE_SLOTS = 64 };

struct trace_timeline {
    uint64_t slot_width;
    size_t last_slot; /* the one that was used last */
    uint64_t values[TRACK_COUNT][TRACE_TIMELINE_SLOTS];
    uint64_t last[TRACK_COUNT][TRACE_TIMELINE_SLOTS];
};

void trace_timeline_init(struct trace_timeline *timeline);

/* Counts one goroutine (or collection) from `from` to `to`. */
void trace_timeline_add_span(struct trace_timeline *timeline, enum trace_track track, uint64_t from, uint64_t to);

void trace_timeline_set_gauge(struct trace_timeline *timeline, enum trace_track track, uint64_t time, uint64_t value);

/* Adds a series for each track. If `start` is 0, their times are relative to the file's time. */
void trace_timeline_publish(struct trace_timeline *timeline, int64_t start, uint64_t duration, struct sink *sink);
