#include "facts/heap_lag.h"

#include <math.h>

#include "base/timestamp.h"

enum { TREND_POINTS = 3 };

/* A heap profile and its memstats.json. Times are in seconds, and unknown values are NaN. "own" is what the capture
 * itself caused. */
struct heap_snapshot {
    const struct profile *profile;
    double taken, as_of, last_gc, first_gc;
    double in_use, allocated; /* according to the profile */
    double heap_alloc, total_alloc, own_alloc;
    bool stale;
};

typedef VEC(struct heap_snapshot) heap_snapshot_list;

static struct bytes folder_of(const char *file) {
    struct bytes path = bytes_of(file ? file : "");
    return bytes_prefix(path, path.length - bytes_base_name(path).length);
}

static const cJSON *find_memstats(const struct facts *facts, const struct profile *profile) {
    vec_each(record, &facts->evidence->records)
        if (strcmp(record->name, "memstats") == 0 && bytes_equal(folder_of(record->file), folder_of(profile->file)))
            return record->document;
    return NULL;
}

static double total_of(const struct profile *profile, const char *sample_type) {
    size_t type = 0;
    if (!profile_find_type(profile, sample_type, &type))
        return NAN;
    return (double)profile_total(profile, type);
}

static double time_before(double time, const cJSON *memstats, const char *key) {
    double age = json_number(memstats, key);
    return age >= 0 && age < time ? time - age : NAN;
}

static struct heap_snapshot read_snapshot(const struct facts *facts, const struct profile *profile) {
    const cJSON *memstats = find_memstats(facts, profile);
    double taken = timestamp_seconds(profile->time);
    return (struct heap_snapshot){
        .profile = profile,
        .taken = taken,
        .as_of = time_before(taken, memstats, "profile_age_s"),
        .last_gc = time_before(taken, memstats, "last_gc_age_s"),
        .first_gc = time_before(taken, memstats, "first_gc_age_s"),
        .in_use = total_of(profile, "inuse_space"),
        .allocated = total_of(profile, "alloc_space"),
        .heap_alloc = json_number(memstats, "heap_alloc_bytes"),
        .total_alloc = json_number(memstats, "total_alloc_bytes"),
        .own_alloc = json_number(memstats, "own_alloc_bytes"),
        .stale = cJSON_IsTrue(json_at(memstats, "profile_stale")),
    };
}

/* The distinct profiles, oldest first. One of unknown age is assumed to be fresh, unless a later one describes an
 * earlier time. */
static heap_snapshot_list find_observations(const heap_snapshot_list *snapshots) {
    heap_snapshot_list observations = {0};
    vec_each(snapshot, snapshots) {
        struct heap_snapshot observation = *snapshot;
        if (isnan(observation.as_of))
            observation.as_of = observation.taken;
        if (observations.count) {
            const struct heap_snapshot *previous = vec_last(&observations);
            if (previous->in_use == observation.in_use && previous->allocated == observation.allocated)
                continue;
        }
        while (observations.count && vec_last(&observations)->as_of >= observation.as_of)
            observations.count--;
        vec_push(&observations, observation);
    }
    return observations;
}

/* The line to extrapolate. `from.profile` is NULL if it starts at the empty heap of a new process. */
struct growth_line {
    struct heap_snapshot from, to;
};

static double growth_rate(const struct growth_line *line) {
    return (line->to.in_use - line->from.in_use) / (line->to.as_of - line->from.as_of);
}

/* Two standard deviations of the profile's estimate of that many bytes. One allocation is sampled for each period. */
static double sampling_error(const struct growth_line *line, double bytes) {
    return 2 * sqrt(fabs(bytes) * fmax((double)line->to.profile->period, 0));
}

/* Whether a gain of `bytes` over the line's duration is about what `rate` predicts. */
static bool matches_rate(const struct weights *weights, const struct growth_line *line, double bytes, double rate) {
    double expected = rate * (line->to.as_of - line->from.as_of);
    if (!(bytes > 0 && expected > 0))
        return false;
    return fmin(bytes, expected) + sampling_error(line, bytes) >= weights->min_rate_ratio * fmax(bytes, expected);
}

/* The first snapshot that saw a collection after the line's end. Its totals show what survived that one. */
static const struct heap_snapshot *find_later_gc(const heap_snapshot_list *snapshots, const struct growth_line *line) {
    const double clock_slack = 0.01;
    vec_each(snapshot, snapshots)
        if (snapshot->last_gc > line->to.as_of + clock_slack)
            return snapshot;
    return NULL;
}

/* How fast the capture's own requests made the service allocate. */
static double own_allocation_rate(const heap_snapshot_list *snapshots) {
    const struct heap_snapshot *first = &snapshots->items[0];
    const struct heap_snapshot *last = vec_last(snapshots);
    return (last->own_alloc - first->own_alloc) / (last->taken - first->taken);
}

/* How fast the service allocated, without the capture's requests. */
static double net_allocation_rate(const heap_snapshot_list *snapshots) {
    const struct heap_snapshot *first = &snapshots->items[0];
    const struct heap_snapshot *last = vec_last(snapshots);
    return (last->total_alloc - first->total_alloc) / (last->taken - first->taken) - own_allocation_rate(snapshots);
}

/* Whether the heap's totals confirm that the trend continued after the last observation. */
static bool line_holds(const struct weights *weights, const heap_snapshot_list *snapshots,
                       const struct growth_line *line) {
    double net_rate = net_allocation_rate(snapshots);
    /* A request's allocations are counted when it is sent, so those from before the first snapshot may have happened
     * after it. */
    const struct heap_snapshot *first = &snapshots->items[0];
    double uncertain_rate = first->own_alloc / (vec_last(snapshots)->taken - first->taken);
    if (uncertain_rate > weights->min_kept_share * net_rate)
        return false;

    double line_seconds = line->to.as_of - line->from.as_of;
    if (line_seconds < weights->min_line_share * (vec_last(snapshots)->taken - line->to.as_of))
        return false;

    /* The line includes the capture's own allocations only where it overlaps the capture. */
    double own_in_line = own_allocation_rate(snapshots) * fmin(fmax(line->to.as_of - first->taken, 0), line_seconds);
    double allocated = line->to.allocated - line->from.allocated - own_in_line;
    double kept = line->to.in_use - line->from.in_use;
    if (!(kept > 0) ||
        !(matches_rate(weights, line, allocated, net_rate) || matches_rate(weights, line, kept, net_rate)))
        return false;

    const struct heap_snapshot *later = find_later_gc(snapshots, line);
    if (!later)
        return growth_rate(line) >= weights->min_kept_share * net_rate;
    double survived = later->heap_alloc - net_rate * (later->taken - later->last_gc);
    double expected = fmin(growth_rate(line), net_rate) * (later->last_gc - line->to.as_of);
    return survived - line->to.in_use + sampling_error(line, line->to.in_use) >= weights->min_kept_share * expected;
}

/* The line through the last two observations. It is extended backwards while the slope stays about the same, which
 * reduces the sampling error. */
static struct growth_line find_line(const struct weights *weights, const heap_snapshot_list *snapshots,
                                    const heap_snapshot_list *observations) {
    struct growth_line line = {.from = {.as_of = snapshots->items[0].first_gc}, .to = *vec_last(observations)};
    if (observations->count == 1)
        return line;
    line.from = observations->items[observations->count - 2];
    for (size_t i = observations->count - 2; i-- > 0;) {
        struct growth_line before = {observations->items[i], line.from};
        if (!matches_rate(weights, &before, before.to.in_use - before.from.in_use, growth_rate(&line)))
            break;
        line.from = before.from;
    }
    return line;
}

static struct profile *copy_at(struct facts *facts, const struct profile *profile, double time) {
    struct profile *copy = arena_one(facts->arena, struct profile);
    *copy = *profile;
    copy->time = (int64_t)fmin(time * (double)SECOND, 0x1p62);
    return copy;
}

static void add_scaled(struct profile *sum, const struct profile *profile, double factor) {
    AUTO_FREE int64_t *values = xcalloc(sum->types.count, sizeof *values);
    for (size_t i = 0; i < profile->samples.count; i++) {
        for (size_t type = 0; type < sum->types.count; type++)
            values[type] = (int64_t)fmax(fmin(factor * (double)profile_values(profile, i)[type], 0x1p60), -0x1p60);
        profile_add_sample(sum, profile->samples.items[i].stack, profile->samples.items[i].labels, values);
    }
}

static void free_profile(void *profile) {
    profile_free(profile);
}

/* The heap that was allocated at a snapshot, without the capture's own garbage since the last collection. */
static double net_heap(const heap_snapshot_list *snapshots, const struct heap_snapshot *snapshot) {
    double own_garbage = own_allocation_rate(snapshots) * (snapshot->taken - snapshot->last_gc);
    if (snapshot->last_gc < snapshots->items[0].taken)
        own_garbage = snapshot->own_alloc - snapshots->items[0].own_alloc;
    return snapshot->heap_alloc - fmax(own_garbage, 0);
}

/* Estimates the heap in use at a snapshot. It grows no faster than the service allocates. It is also no larger than the
 * allocated heap at this or any later snapshot, minus the growth until then. */
static double estimate_size(const heap_snapshot_list *snapshots, const struct growth_line *line,
                            const struct heap_snapshot *snapshot) {
    double rate = fmin(growth_rate(line), net_allocation_rate(snapshots));
    double size = line->to.in_use + rate * (snapshot->taken - line->to.as_of);
    vec_each(other, snapshots)
        if (other->taken >= snapshot->taken)
            size = fmin(size, net_heap(snapshots, other) - rate * (other->taken - snapshot->taken));
    return size;
}

static struct profile *estimate(struct facts *facts, const heap_snapshot_list *snapshots,
                                const struct growth_line *line, const struct heap_snapshot *snapshot) {
    /* 0 at the line's start, and 1 at its end. */
    double size = estimate_size(snapshots, line, snapshot);
    double position = fmax((size - line->from.in_use) / (line->to.in_use - line->from.in_use), 0);

    struct profile *sum = profile_new_like(line->to.profile);
    arena_defer(facts->arena, free_profile, sum);
    add_scaled(sum, line->to.profile, position);
    if (line->from.profile)
        add_scaled(sum, line->from.profile, 1 - position);
    profile_compact(sum);
    vec_each(value, &sum->values)
        *value = MAX(*value, 0);
    sum->time = snapshot->profile->time;
    sum->file = line->to.profile->file;
    return sum;
}

static size_t add_estimates(struct facts *facts, const heap_snapshot_list *snapshots,
                            const heap_snapshot_list *observations, profile_list *profiles) {
    if (observations->count == 0)
        return 0;
    struct growth_line line = find_line(facts->weights, snapshots, observations);
    if (line.from.profile && line.from.profile->types.count != line.to.profile->types.count)
        return 0;
    if (!(line.to.as_of > line.from.as_of) || !line_holds(facts->weights, snapshots, &line))
        return 0;
    size_t before = profiles->count;
    vec_each(snapshot, snapshots)
        if (snapshot->stale && snapshot->taken > line.from.as_of)
            vec_push(profiles, estimate(facts, snapshots, &line, snapshot));
    return profiles->count - before;
}

static int by_time(const void *left, const void *right) {
    const struct profile *a = *(const struct profile *const *)left;
    const struct profile *b = *(const struct profile *const *)right;
    return COMPARE(a->time, b->time);
}

size_t heap_lag_correct(struct facts *facts, profile_list *profiles) {
    AUTO_FREE heap_snapshot_list snapshots = {0};
    bool any_has_age = false;
    vec_each(profile, profiles) {
        vec_push(&snapshots, read_snapshot(facts, *profile));
        if (!isnan(vec_last(&snapshots)->as_of))
            any_has_age = true;
    }
    if (!any_has_age)
        return 0;

    AUTO_FREE heap_snapshot_list observations = find_observations(&snapshots);
    /* A fresh first profile belongs to the capture, although it describes a slightly earlier time. */
    const struct heap_snapshot *first = &snapshots.items[0];
    double start = first->taken;
    if (!first->stale)
        start = fmin(first->as_of, first->taken);
    size_t early = 0;
    while (early < observations.count && observations.items[early].as_of < start)
        early++;

    profiles->count = 0;
    size_t within = observations.count - early;
    size_t estimates = 0;
    if (vec_last(&snapshots)->stale || within < TREND_POINTS)
        estimates = add_estimates(facts, &snapshots, &observations, profiles);
    size_t points = within + estimates;
    if (early && (points == 0 || points == TREND_POINTS - 1))
        early--;
    for (size_t i = early; i < observations.count; i++)
        vec_push(profiles, copy_at(facts, observations.items[i].profile, observations.items[i].as_of));
    vec_sort(profiles, by_time);
    return estimates;
}
