/* A profile that accumulates from one snapshot to the next, and is then stored in the first one's folder. */
#pragma once

#include "sources/native/native.h"

/* Events per second above which tracing stops or switches to sampling. Each event costs its thread about 7 µs. */
#define MAX_TRACED_EVENT_RATE 1000

struct interval_profile {
    struct target *target;
    enum capture capture;
    const char *name;
    struct profile *profile; /* its owner adds the sample types */
    size_t snapshot;
    int64_t start; /* on the loop's clock */
    size_t compacted_count;

    int64_t rate_window_start; /* the start of the second in which events are being counted */
    size_t rate_window_events;
};

struct interval_profile interval_profile_start(struct target *target, enum capture capture, enum profile_kind kind,
                                               const char *name);
void interval_profile_free(struct interval_profile *interval);

void interval_profile_add(struct interval_profile *interval, struct sample sample, const int64_t *values);

/* Counts a traced event. Returns whether the current second has had more than MAX_TRACED_EVENT_RATE. */
bool interval_profile_count_event(struct interval_profile *interval, int64_t time);

/* Stores the samples up to `now`, and starts an empty profile for the next snapshot. */
void interval_profile_store(struct interval_profile *interval, int64_t now, size_t next_snapshot);

/* Whether an interval is in progress. None starts at the last snapshot. */
static inline bool interval_profile_is_open(const struct interval_profile *interval) {
    return interval->snapshot + 1 < interval->target->context->schedule.count;
}
