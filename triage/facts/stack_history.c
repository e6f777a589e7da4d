#include "facts/stack_history.h"

#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"

profile_list stack_history_profiles(struct facts *facts, enum profile_kind kind, enum profile_span span,
                                    const char *sample_type) {
    AUTO_FREE profile_list all = evidence_profiles(facts->evidence, kind);
    int64_t restart_time = span == PROFILE_WINDOW ? 0 : facts->restart_time;
    AUTO_FREE profile_list before = {0};
    AUTO_FREE profile_list after = {0};
    vec_each(profile, &all) {
        size_t type = 0;
        if ((*profile)->span != span || (sample_type && !profile_find_type(*profile, sample_type, &type)))
            continue;
        if ((*profile)->time >= restart_time)
            vec_push(&after, *profile);
        else
            vec_push(&before, *profile);
    }
    profile_list *longer = after.count > before.count ? &after : &before;
    profile_list kept = *longer;
    *longer = (profile_list){0};

    size_t max = MAX((size_t)facts->weights->max_snapshots, 2);
    if (span != PROFILE_WINDOW && kept.count > max) {
        for (size_t i = 0; i < max; i++)
            kept.items[i] = kept.items[i * (kept.count - 1) / (max - 1)];
        kept.count = max;
    }
    return kept;
}

struct history_builder {
    struct facts *facts;
    stack_history_label_fn *label_of;
    uint32_t *by_stack; /* the index of the stack's unlabelled entry, plus 1 */
    struct interner *labelled_keys;
    VEC(uint32_t) labelled;
    VEC(struct stack_history_entry) entries;
};

/* Where the index of the entry with that stack and label is kept, plus 1. It is 0 if there is no such entry yet. */
static inline uint32_t *find_position(struct history_builder *builder, stack_id stack, const char *label) {
    if (!label)
        return &builder->by_stack[stack];
    uintptr_t key[] = {stack, (uintptr_t)label};
    return vec_at(&builder->labelled, interner_add(builder->labelled_keys, KEY_OF(key)));
}

/* Finds or adds the sample's entry, and returns its index plus 1. Returns 0 for the capture's own stacks. */
static inline uint32_t position_of(struct history_builder *builder, const struct profile *profile,
                                   struct sample sample) {
    const char *label = builder->label_of ? builder->label_of(profile, sample.labels) : NULL;
    uint32_t *position = find_position(builder, sample.stack, label);
    if (!*position && !roles_has(frames_app_stack(builder->facts->frames, sample.stack)->roles, ROLE_COLLECTOR)) {
        vec_push(&builder->entries, (struct stack_history_entry){sample.stack, label});
        *position = (uint32_t)builder->entries.count;
    }
    return *position;
}

static void add_values(struct history_builder *builder, struct stack_history *history, size_t profile_index) {
    const struct profile *profile = history->profiles[profile_index];
    size_t type = profile->default_type;
    history->times[profile_index] = timestamp_seconds(profile->time);
    if (history->sample_type && !profile_find_type(profile, history->sample_type, &type))
        return;
    for (size_t i = 0; i < profile->samples.count; i++) {
        size_t position = position_of(builder, profile, profile->samples.items[i]);
        if (position)
            history->values[(position - 1) * history->profile_count + profile_index] +=
                (double)profile_values(profile, i)[type];
    }
}

static struct history_builder builder_new(struct facts *facts, stack_history_label_fn *label_of) {
    return (struct history_builder){.facts = facts,
                                    .label_of = label_of,
                                    .by_stack = xcalloc(pool_stack_count(facts->pool), sizeof(uint32_t)),
                                    .labelled_keys = interner_new()};
}

/* Fills in the values of `history`, which has its profiles and entries, and frees the builder. */
static struct stack_history finish(struct history_builder *builder, struct stack_history history) {
    struct arena *arena = builder->facts->arena;
    history.times = arena_array(arena, double, history.profile_count);
    size_t value_count = history.entry_count * history.profile_count;
    history.values = arena_array(arena, double, value_count);
    for (size_t profile_index = 0; profile_index < history.profile_count; profile_index++)
        add_values(builder, &history, profile_index);
    free(builder->by_stack);
    interner_free(builder->labelled_keys);
    vec_free(&builder->labelled);
    vec_free(&builder->entries);
    return history;
}

struct stack_history stack_history_build(struct facts *facts, const profile_list *profiles, const char *sample_type,
                                         stack_history_label_fn *label_of) {
    struct history_builder builder = builder_new(facts, label_of);
    vec_each(profile, profiles)
        vec_each(sample, &(*profile)->samples)
            position_of(&builder, *profile, *sample);
    return finish(&builder, (struct stack_history){.profiles = arena_copy_vec(facts->arena, profiles),
                                                   .profile_count = profiles->count,
                                                   .sample_type = sample_type,
                                                   .label_of = label_of,
                                                   .entries = arena_copy_vec(facts->arena, &builder.entries),
                                                   .entry_count = builder.entries.count});
}

struct stack_history stack_history_ends(struct facts *facts, const struct stack_history *history,
                                        const char *sample_type) {
    struct history_builder builder = builder_new(facts, history->label_of);
    for (uint32_t i = 0; i < history->entry_count; i++)
        *find_position(&builder, history->entries[i].stack, history->entries[i].label) = i + 1;
    struct stack_history ends = *history;
    ends.sample_type = sample_type;
    ends.profile_count = MIN(history->profile_count, 2);
    ends.profiles = arena_array(facts->arena, const struct profile *, ends.profile_count);
    ends.profiles[0] = history->profiles[0];
    ends.profiles[ends.profile_count - 1] = history->profiles[history->profile_count - 1];
    return finish(&builder, ends);
}

double stack_history_sum(const struct stack_history *history, size_t entry) {
    double sum = 0;
    for (size_t profile_index = 0; profile_index < history->profile_count; profile_index++)
        sum += stack_history_values(history, entry)[profile_index];
    return sum;
}

struct numbers stack_history_totals(struct facts *facts, const struct stack_history *history) {
    double *sums = arena_array(facts->arena, double, history->profile_count);
    for (size_t i = 0; i < history->entry_count; i++)
        for (size_t profile_index = 0; profile_index < history->profile_count; profile_index++)
            sums[profile_index] += stack_history_values(history, i)[profile_index];
    return (struct numbers){sums, history->profile_count};
}

double stack_history_duration(const struct stack_history *history) {
    double covered = 0;
    for (size_t profile_index = 0; profile_index < history->profile_count; profile_index++) {
        if (history->profiles[profile_index]->duration <= 0)
            return NAN;
        covered += timestamp_seconds(history->profiles[profile_index]->duration);
    }
    return covered > 0 ? covered : NAN;
}
