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
    struct perf_totals *totals = xmalloc(sizeof *totals);
    *totals = (struct perf_totals){.pool = pool, .keys = interner_new()};
    return totals;
}

void perf_totals_free(struct perf_totals *totals) {
    vec_free(&totals->events);
    interner_free(totals->keys);
    vec_free(&totals->sums);
    free(totals);
}

bool perf_totals_add(struct perf_totals *totals, string_id event, struct sample sample, int64_t period) {
    struct perf_totals_key key = {sample, 0};
    while (key.event < totals->events.count && totals->events.items[key.event].name != event)
        key.event++;
    if (key.event == MAX_SAMPLE_TYPES / 2)
        return false;
    struct perf_totals_event *entry = vec_at(&totals->events, key.event);
    *entry = (struct perf_totals_event){event, entry->has_periods || period >= 0};
    struct perf_totals_sum *sums = vec_at(&totals->sums, interner_add(totals->keys, KEY_OF(key)));
    sums->samples++;
    sums->periods = wrapping_add(sums->periods, period >= 0 ? period : 1);
    return true;
}

/* Adds an event's sample types, and returns the index of the main one. A clock event that is the only event gets the
 * same two types as any other CPU profile: samples and cpu. */
static size_t add_types(struct profile *profile, const struct perf_totals_event *event, bool is_only_event) {
    const char *name = event->name ? pool_string(profile->pool, event->name) : "events";
    if (!event->has_periods) {
        profile_add_type(profile, event->name ? name : "samples", "count");
        return profile->default_type;
    }
    AUTO_FREE char *samples = xasprintf("%s_samples", name);
    profile_add_type(profile, is_only_event ? "samples" : samples, "count");
    if (bytes_starts_with(bytes_of(name), "cpu-clock") || bytes_starts_with(bytes_of(name), "task-clock"))
        profile_add_type(profile, is_only_event ? "cpu" : name, "nanoseconds");
    else
        profile_add_type(profile, name, "count");
    return profile->default_type;
}

struct profile *perf_totals_profile(const struct perf_totals *totals) {
    if (!totals->events.count)
        return NULL;
    struct profile *profile = profile_new(totals->pool);
    size_t types[MAX_SAMPLE_TYPES / 2] = {0};
    for (size_t i = 0; i < totals->events.count; i++)
        types[i] = add_types(profile, &totals->events.items[i], totals->events.count == 1);
    profile->default_type = types[0];
    for (size_t i = totals->events.count; i-- > 0;)
        if (profile_kind_of_type(profile_type_name(profile, types[i])) == PROFILE_CPU)
            profile->default_type = types[i];

    for (uint32_t i = 0; i < totals->sums.count; i++) {
        const struct perf_totals_key *key = (const void *)interner_key(totals->keys, i).data;
        int64_t values[MAX_SAMPLE_TYPES] = {0};
        values[types[key->event]] = totals->sums.items[i].periods;
        if (totals->events.items[key->event].has_periods)
            values[types[key->event] - 1] = totals->sums.items[i].samples;
        profile_add_sample(profile, key->sample.stack, key->sample.labels, values);
    }
    return profile;
}
