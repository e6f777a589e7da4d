/* One sample type of several profiles, as each distinct stack's values over time. The capture's own stacks are left
 * out, and so are the snapshots on the shorter side of a restart. */
#pragma once

#include "expr/trend.h"
#include "facts/facts.h"
#include "facts/stacks/branches.h"

struct history {
    const struct profile **profiles; /* by time; each has the sample type */
    double *times;                   /* in seconds */
    size_t length;
    stack_id *stacks;
    double *values; /* `length` for each stack */
    size_t count;
};

/* The profiles of `kind` that have `sample_type` (NULL: their default), with that span. The caller frees the list. */
profile_list history_profiles(struct facts *facts, enum profile_kind kind, enum profile_span span,
                              const char *sample_type);

/* It lives in the facts' arena. */
struct history history_of(struct facts *facts, const profile_list *profiles, const char *sample_type);

static inline const double *history_values(const struct history *history, size_t stack) {
    return &history->values[stack * history->length];
}

/* Stacks that belong together, as positions in the history. */
struct history_group {
    uint64_t key;
    const uint32_t *members;
    size_t count;
    struct numbers sums; /* in each profile */
};

/* Groups the stacks by the keys that are given for them. The groups live in the facts' arena. */
struct history_group *history_groups(struct facts *facts, const struct history *history, const uint64_t *keys,
                                     size_t *count);

/* All the stacks' sums. */
struct numbers history_totals(struct facts *facts, const struct history *history);

/* The members, each weighing what it gained from the first profile to the last, or else all its values together.
 * The caller frees the list. */
weighted_list history_weights(const struct history *history, const struct history_group *group, bool by_gain);
