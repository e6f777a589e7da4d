/* The kinds of trace that are taken of a process, side by side: what each asks for, and what it may cost. */
#pragma once

#include "run/target.h"

enum track { TRACK_COUNTERS, TRACK_EVENTS, TRACK_SAMPLES, TRACK_COUNT };

struct track_plan {
    const char *file, *action, *when;
    int64_t length;
    int64_t pace; /* the least time from one start to the next */
    uint64_t enough;
};

/* False if the captures that were chosen have no use for it. */
bool tracks_plan(const struct target *target, enum track track, struct track_plan *plan);

/* Puts the command that starts it in `request`. */
void tracks_request(const struct target *target, enum track track, struct buffer *request);
