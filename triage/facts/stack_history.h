/* One sample type of several profiles, as each distinct stack's values over time. The capture's own stacks are left
 * out, and so are the snapshots on the shorter side of a restart. */
#pragma once

#include "facts/facts.h"

struct stack_history_entry {
    stack_id stack;
    const char *label; /* what keeps it apart from others with that stack; or NULL */
};

struct stack_history {
    const struct profile **profiles; /* by time */
    double *times;                   /* in seconds */
    size_t profile_count;
    const char *sample_type; /* NULL: each profile's default */
    struct stack_history_entry *entries;
    double *values; /* `length` for each entry */
    size_t entry_count;
};

/* The profiles of `kind` that have `sample_type` (NULL: their default), with that span. The caller frees the list. */
profile_list stack_history_profiles(struct facts *facts, enum profile_kind kind, enum profile_span span,
                                    const char *sample_type);

/* Gives a text that lives as long as the pool, and is the same pointer where it is equal; or NULL. */
typedef const char *stack_history_label_fn(const struct profile *profile, labels_id labels);

/* It lives in the facts' arena. `label_of` may be NULL. A sample type that a profile lacks counts as zero, so the
 * histories of one list of profiles have the same entries in the same order. */
struct stack_history stack_history_build(struct facts *facts, const profile_list *profiles, const char *sample_type,
                                         stack_history_label_fn *label_of);

static inline const double *stack_history_values(const struct stack_history *history, size_t entry) {
    return &history->values[entry * history->profile_count];
}

/* All the entries' sums, in each profile. */
struct numbers stack_history_totals(struct facts *facts, const struct stack_history *history);

/* The sum of the profiles' durations, in seconds; NaN if one has none. */
double stack_history_duration(const struct stack_history *history);
