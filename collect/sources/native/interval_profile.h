/* A profile that is added to from one snapshot to the next, and then stored in the first one's folder. */
#pragma once

#include "sources/native/native.h"

/* Events a second past which tracing them is given up or thinned out. Each costs its thread about 7µs. */
#define MAX_TRACED_EVENT_RATE 1000

struct interval_profile {
    struct target *target;
    enum capture capture;
    const char *name;
    struct profile *profile; /* its owner adds the sample types */
    size_t snapshot;
    int64_t start; /* on the loop's clock */
    size_t compacted_count;

    int64_t rate_window_start; /* in which `events` were counted */
    size_t rate_window_events;
};

struct interval_profile interval_profile_start(struct target *target, enum capture capture, enum profile_kind kind,
                                               const char *name);
void interval_profile_free(struct interval_profile *tally);

void interval_profile_add(struct interval_profile *tally, struct sample sample, const int64_t *values);

/* Counts a traced event, and says whether its second has had too many. */
bool interval_profile_count_event(struct interval_profile *tally, int64_t time);

/* Stores what was added up to `now`, and starts anew for the next snapshot. */
void interval_profile_store(struct interval_profile *tally, int64_t now, size_t next_snapshot);

/* Whether it counts toward an interval, which it does not from the last snapshot on. */
static inline bool interval_profile_is_open(const struct interval_profile *tally) {
    return tally->snapshot + 1 < tally->target->context->schedule.count;
}
