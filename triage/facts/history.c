#include "facts/history.h"

#include "base/interner.h"
#include "base/timestamp.h"

/* More snapshots add memory and no knowledge, so they are thinned evenly. */
enum { MOST_SNAPSHOTS = 64 };

profile_list history_profiles(struct facts *facts, enum profile_kind kind, enum profile_span span,
                              const char *sample_type) {
    AUTO_FREE profile_list all = evidence_profiles(facts->evidence, kind);
    int64_t restart = span == PROFILE_WINDOW ? 0 : facts->restart;
    profile_list sides[2] = {{0}};
    size_t type = 0;
    vec_each(profile, &all)
        if ((*profile)->span == span && (!sample_type || profile_find_type(*profile, sample_type, &type)))
            vec_push(&sides[(*profile)->time >= restart], *profile);
    bool later = sides[1].count > sides[0].count;
    vec_free(&sides[!later]);
    profile_list kept = sides[later];
    if (span != PROFILE_WINDOW && kept.count > MOST_SNAPSHOTS) {
        for (size_t i = 0; i < MOST_SNAPSHOTS; i++)
            kept.items[i] = kept.items[i * (kept.count - 1) / (MOST_SNAPSHOTS - 1)];
        kept.count = MOST_SNAPSHOTS;
    }
    return kept;
}

struct history history_of(struct facts *facts, const profile_list *profiles, const char *sample_type) {
    struct history history = {.profiles = arena_items(facts->arena, profiles),
                              .times = arena_array(facts->arena, double, profiles->count),
                              .length = profiles->count};
    AUTO_FREE uint32_t *positions = xcalloc(pool_stack_count(facts->pool), sizeof *positions); /* from 1 */
    AUTO_VEC(stack_id) stacks = {0};
    vec_each(profile, profiles) {
        vec_each(sample, &(*profile)->samples) {
            if (positions[sample->stack] ||
                code_has_role(code_trail(facts->code, sample->stack)->roles, ROLE_COLLECTOR))
                continue;
            vec_push(&stacks, sample->stack);
            positions[sample->stack] = (uint32_t)stacks.count;
        }
    }
    history.stacks = arena_items(facts->arena, &stacks);
    history.count = stacks.count;
    history.values = arena_array(facts->arena, double, history.count *history.length);
    for (size_t at = 0; at < history.length; at++) {
        const struct profile *profile = history.profiles[at];
        size_t type = profile->default_type;
        if (sample_type && !profile_find_type(profile, sample_type, &type))
            continue;
        history.times[at] = timestamp_seconds(profile->time);
        for (size_t i = 0; i < profile->samples.count; i++) {
            size_t position = positions[profile->samples.items[i].stack];
            if (position)
                history.values[(position - 1) * history.length + at] += (double)profile_values(profile, i)[type];
        }
    }
    return history;
}

static void add_values(const struct history *history, size_t stack, double *sums) {
    for (size_t at = 0; at < history->length; at++)
        sums[at] += history_values(history, stack)[at];
}

struct history_group *history_groups(struct facts *facts, const struct history *history, const uint64_t *keys,
                                     size_t *count) {
    AUTO(interner) ids = interner_new();
    AUTO_VEC(size_t) sizes = {0};
    for (size_t i = 0; i < history->count; i++)
        ++*vec_at(&sizes, interner_add(ids, KEY_OF(keys[i])));
    *count = sizes.count;
    struct history_group *groups = arena_array(facts->arena, struct history_group, *count);
    for (size_t i = 0; i < history->count; i++) {
        uint32_t id = interner_find(ids, KEY_OF(keys[i]));
        struct history_group *group = &groups[id];
        if (!group->members)
            *group =
                (struct history_group){.key = keys[i],
                                       .members = arena_array(facts->arena, uint32_t, *vec_at(&sizes, id)),
                                       .sums = {arena_array(facts->arena, double, history->length), history->length}};
        ((uint32_t *)group->members)[group->count++] = (uint32_t)i;
        add_values(history, i, (double *)group->sums.items);
    }
    return groups;
}

struct numbers history_totals(struct facts *facts, const struct history *history) {
    double *sums = arena_array(facts->arena, double, history->length);
    for (size_t i = 0; i < history->count; i++)
        add_values(history, i, sums);
    return (struct numbers){sums, history->length};
}

weighted_list history_weights(const struct history *history, const struct history_group *group, bool by_gain) {
    weighted_list weights = {0};
    for (size_t i = 0; i < group->count; i++) {
        const double *values = history_values(history, group->members[i]);
        double weight = by_gain ? values[history->length - 1] - values[0] : 0;
        for (size_t at = 0; !by_gain && at < history->length; at++)
            weight += values[at];
        if (weight > 0)
            vec_push(&weights, (struct weighted){history->stacks[group->members[i]], weight});
    }
    return weights;
}
