#include "sources/native/interval_profile.h"

enum { MIN_SAMPLES_TO_COMPACT = 4096 };

struct interval_profile interval_profile_start(struct target *target, enum capture capture, enum profile_kind kind,
                                               const char *name) {
    struct interval_profile tally = {.target = target,
                                     .capture = capture,
                                     .name = name,
                                     .profile = profile_new(native_pool(native_of(target->context))),
                                     .start = loop_now()};
    profile_set_kind(tally.profile, kind);
    return tally;
}

void interval_profile_free(struct interval_profile *tally) {
    profile_free(TAKE(tally->profile));
}

void interval_profile_add(struct interval_profile *tally, struct sample sample, const int64_t *values) {
    profile_add_sample(tally->profile, sample.stack, sample.labels, values);
    if (tally->profile->samples.count < MIN_SAMPLES_TO_COMPACT + 2 * tally->compacted_count)
        return;
    profile_compact(tally->profile);
    tally->compacted_count = tally->profile->samples.count;
}

bool interval_profile_count_event(struct interval_profile *tally, int64_t time) {
    if (time - tally->rate_window_start >= SECOND) {
        tally->rate_window_start = time;
        tally->rate_window_events = 0;
    }
    return ++tally->rate_window_events > MAX_TRACED_EVENT_RATE;
}

void interval_profile_store(struct interval_profile *tally, int64_t now, size_t next_snapshot) {
    AUTO(profile) whole = tally->profile;
    tally->profile = profile_new_like(whole);
    whole->time = schedule_date(&tally->target->context->schedule, tally->start);
    whole->duration = now - tally->start;
    profile_compact(whole);
    target_store_profile(tally->target, tally->capture, tally->snapshot, tally->name, whole);
    tally->snapshot = next_snapshot;
    tally->start = now;
    tally->compacted_count = 0;
}
