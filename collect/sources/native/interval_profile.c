#include "sources/native/interval_profile.h"

enum { MIN_SAMPLES_TO_COMPACT = 4096 };

struct interval_profile interval_profile_start(struct target *target, enum capture capture, enum profile_kind kind,
                                               const char *name) {
    struct interval_profile interval = {.target = target,
                                        .capture = capture,
                                        .name = name,
                                        .profile = profile_new(native_pool(native_of(target->context))),
                                        .start = loop_now()};
    profile_set_kind(interval.profile, kind);
    return interval;
}

void interval_profile_free(struct interval_profile *interval) {
    profile_free(TAKE(interval->profile));
}

void interval_profile_add(struct interval_profile *interval, struct sample sample, const int64_t *values) {
    profile_add_sample(interval->profile, sample.stack, sample.labels, values);
    if (interval->profile->samples.count < MIN_SAMPLES_TO_COMPACT + 2 * interval->compacted_count)
        return;
    profile_compact(interval->profile);
    interval->compacted_count = interval->profile->samples.count;
}

bool interval_profile_count_event(struct interval_profile *interval, int64_t time) {
    if (time - interval->rate_window_start >= SECOND) {
        interval->rate_window_start = time;
        interval->rate_window_events = 0;
    }
    interval->rate_window_events++;
    return interval->rate_window_events > MAX_TRACED_EVENT_RATE;
}

void interval_profile_store(struct interval_profile *interval, int64_t now, size_t next_snapshot) {
    AUTO(profile) finished = interval->profile;
    interval->profile = profile_new_like(finished);
    finished->time = schedule_date(&interval->target->context->schedule, interval->start);
    finished->duration = now - interval->start;
    profile_compact(finished);
    target_store_profile(interval->target, interval->capture, interval->snapshot, interval->name, finished);
    interval->snapshot = next_snapshot;
    interval->start = now;
    interval->compacted_count = 0;
}
