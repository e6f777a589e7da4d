#include "sources/native/tally.h"

enum { LEAST_TO_COMPACT = 4096 };

struct tally tally_start(struct target *target, enum capture capture, enum profile_kind kind, const char *name) {
    struct tally tally = {.target = target,
                          .capture = capture,
                          .name = name,
                          .profile = profile_new(native_pool(native_of(target->run))),
                          .start = loop_now()};
    profile_set_kind(tally.profile, kind);
    return tally;
}

void tally_free(struct tally *tally) {
    profile_free(TAKE(tally->profile));
}

void tally_add(struct tally *tally, struct sample sample, const int64_t *values) {
    profile_add_sample(tally->profile, sample.stack, sample.labels, values);
    if (tally->profile->samples.count < LEAST_TO_COMPACT + 2 * tally->compacted)
        return;
    profile_compact(tally->profile);
    tally->compacted = tally->profile->samples.count;
}

bool tally_is_crowded(struct tally *tally, int64_t time) {
    if (time - tally->second >= SECOND) {
        tally->second = time;
        tally->events = 0;
    }
    return ++tally->events > TALLY_MOST_EVENTS;
}

void tally_store(struct tally *tally, int64_t now, size_t next_snapshot) {
    AUTO(profile) whole = tally->profile;
    tally->profile = profile_new_like(whole);
    whole->time = schedule_date(&tally->target->run->schedule, tally->start);
    whole->duration = now - tally->start;
    profile_compact(whole);
    target_store_profile(tally->target, tally->capture, tally->snapshot, tally->name, whole);
    tally->snapshot = next_snapshot;
    tally->start = now;
    tally->compacted = 0;
}
