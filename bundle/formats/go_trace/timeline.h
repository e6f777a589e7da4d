/* A trace's numbers over time, in a fixed number of slots that grow wider as the trace goes on. */
#pragma once

#include "formats/format.h"

enum track {
    /* How many there are on average. */
    TRACK_RUNNING,
    TRACK_RUNNABLE,
    TRACK_SYSCALL,
    TRACK_ASSISTING,
    TRACK_COLLECTING,
    /* The highest in the slot, or else 0. */
    TRACK_PAUSE,
    /* The highest in the slot, or else the last before it. */
    TRACK_HEAP,
    TRACK_GOAL,
    TRACK_PROCESSORS,
    TRACK_COUNT
};

enum { TIMELINE_SLOTS = 64 };

struct timeline {
    uint64_t width;
    size_t slot; /* the one that was used last */
    uint64_t values[TRACK_COUNT][TIMELINE_SLOTS];
    uint64_t last[TRACK_COUNT][TIMELINE_SLOTS];
};

void timeline_init(struct timeline *timeline);

/* One more was there between these times. */
void timeline_add_span(struct timeline *timeline, enum track track, uint64_t from, uint64_t to);

void timeline_add_reading(struct timeline *timeline, enum track track, uint64_t time, uint64_t value);

/* Without a `start`, the series are relative to the file's time. */
void timeline_publish(struct timeline *timeline, int64_t start, uint64_t duration, struct sink *sink);
