#include "formats/perf/perf_events.h"

#include "base/interner.h"
#include "base/limits.h"

struct event {
    string_id name;
    bool has_periods;
};

struct key {
    struct sample sample;
    uint32_t event;
};

struct sums {
    int64_t samples, periods;
};

struct perf_events {
    struct pool *pool;
    VEC(struct event) all;
    struct interner *keys;
    VEC(struct sums) sums;
};

struct perf_events *perf_events_new(struct pool *pool) {
    struct perf_events *events = xmalloc(sizeof *events);
    *events = (struct perf_events){.pool = pool, .keys = interner_new()};
    return events;
}

void perf_events_free(struct perf_events *events) {
    vec_free(&events->all);
    interner_free(events->keys);
    vec_free(&events->sums);
    free(events);
}

bool perf_events_add(struct perf_events *events, string_id event, struct sample sample, int64_t period) {
    struct key key = {sample, 0};
    while (key.event < events->all.count && events->all.items[key.event].name != event)
        key.event++;
    if (key.event == LIMIT_SAMPLE_TYPES / 2)
        return false;
    struct event *known = vec_at(&events->all, key.event);
    *known = (struct event){event, known->has_periods || period >= 0};
    struct sums *sums = vec_at(&events->sums, interner_add(events->keys, KEY_OF(key)));
    sums->samples++;
    sums->periods = profile_sum(sums->periods, period >= 0 ? period : 1);
    return true;
}

/* A clock alone gives the two types of any other CPU profile: samples and cpu. Returns the event's own type. */
static size_t add_types(struct profile *profile, const struct event *event, bool alone) {
    const char *name = event->name ? pool_string(profile->pool, event->name) : "events";
    if (!event->has_periods) {
        profile_add_type(profile, event->name ? name : "samples", "count");
        return profile->default_type;
    }
    bool clock = bytes_starts_with(bytes_of(name), "cpu-clock") || bytes_starts_with(bytes_of(name), "task-clock");
    AUTO_FREE char *samples = xasprintf("%s_samples", name);
    profile_add_type(profile, alone ? "samples" : samples, "count");
    profile_add_type(profile, clock && alone ? "cpu" : name, clock ? "nanoseconds" : "count");
    return profile->default_type;
}

struct profile *perf_events_profile(const struct perf_events *events) {
    if (!events->all.count)
        return NULL;
    struct profile *profile = profile_new(events->pool);
    size_t types[LIMIT_SAMPLE_TYPES / 2] = {0};
    for (size_t i = 0; i < events->all.count; i++)
        types[i] = add_types(profile, &events->all.items[i], events->all.count == 1);
    profile->default_type = types[0];
    for (size_t i = events->all.count; i-- > 0;)
        if (profile_kind_of_type(profile_type_name(profile, types[i])) == PROFILE_CPU)
            profile->default_type = types[i];

    for (uint32_t i = 0; i < events->sums.count; i++) {
        const struct key *key = (const void *)interner_key(events->keys, i).data;
        int64_t values[LIMIT_SAMPLE_TYPES] = {0};
        values[types[key->event]] = events->sums.items[i].periods;
        if (events->all.items[key->event].has_periods)
            values[types[key->event] - 1] = events->sums.items[i].samples;
        profile_add_sample(profile, key->sample.stack, key->sample.labels, values);
    }
    return profile;
}
