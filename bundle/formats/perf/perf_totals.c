#include "formats/perf/perf_totals.h"

#include "base/fixed_limits.h"
#include "base/interner.h"

struct perf_totals_event {
    string_id name;
    bool has_periods;
};

struct perf_totals_key {
    struct sample sample;
    uint32_t event;
};

struct perf_totals_sum {
    int64_t samples, periods;
};

struct perf_totals {
    struct pool *pool;
    VEC(struct perf_totals_event) events;
    struct interner *keys;
    VEC(struct perf_totals_sum) sums;
};

struct perf_totals *perf_totals_new(struct pool *pool) {
    struct perf_totals *events = xmalloc(sizeof *events);
    *events = (struct perf_totals){.pool = pool, .keys = interner_new()};
    return events;
}

void perf_totals_free(struct perf_totals *events) {
    vec_free(&events->events);
    interner_free(events->keys);
    vec_free(&events->sums);
    free(events);
}

bool perf_totals_add(struct perf_totals *events, string_id event, struct sample sample, int64_t period) {
    struct perf_totals_key key = {sample, 0};
    while (key.event < events->events.count && events->events.items[key.event].name != event)
        key.event++;
    if (key.event == MAX_SAMPLE_TYPES / 2)
        return false;
    struct perf_totals_event *known = vec_at(&events->events, key.event);
    *known = (struct perf_totals_event){event, known->has_periods || period >= 0};
    struct perf_totals_sum *sums = vec_at(&events->sums, interner_add(events->keys, KEY_OF(key)));
    sums->samples++;
    sums->periods = wrapping_add(sums->periods, period >= 0 ? period : 1);
    return true;
}

/* A clock alone gives the two types of any other CPU profile: samples and cpu. Returns the event's own type. */
static size_t add_types(struct profile *profile, const struct perf_totals_event *event, bool alone) {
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

struct profile *perf_totals_profile(const struct perf_totals *events) {
    if (!events->events.count)
        return NULL;
    struct profile *profile = profile_new(events->pool);
    size_t types[MAX_SAMPLE_TYPES / 2] = {0};
    for (size_t i = 0; i < events->events.count; i++)
        types[i] = add_types(profile, &events->events.items[i], events->events.count == 1);
    profile->default_type = types[0];
    for (size_t i = events->events.count; i-- > 0;)
        if (profile_kind_of_type(profile_type_name(profile, types[i])) == PROFILE_CPU)
            profile->default_type = types[i];

    for (uint32_t i = 0; i < events->sums.count; i++) {
        const struct perf_totals_key *key = (const void *)interner_key(events->keys, i).data;
        int64_t values[MAX_SAMPLE_TYPES] = {0};
        values[types[key->event]] = events->sums.items[i].periods;
        if (events->events.items[key->event].has_periods)
            values[types[key->event] - 1] = events->sums.items[i].samples;
        profile_add_sample(profile, key->sample.stack, key->sample.labels, values);
    }
    return profile;
}
