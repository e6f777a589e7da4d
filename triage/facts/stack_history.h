/* One sample type of several profiles, as a time series for each distinct stack. The capture's own stacks are left out.
 * If the process restarted, only the side of the restart with more snapshots is used. */
#pragma once

#include "facts/facts.h"

struct stack_history_entry {
    stack_id stack;
    const char *label; /* distinguishes entries with the same stack; may be NULL */
};

/* Returns an entry's label, or NULL. Labels are compared as pointers, and must live as long as the pool. */
typedef const char *stack_history_label_fn(const struct profile *profile, labels_id labels);

struct stack_history {
    const struct profile **profiles; /* by time */
    double *times;                   /* in seconds */
    size_t profile_count;
    const char *sample_type; /* NULL: each profile's default */
    stack_history_label_fn *label_of;
    struct stack_history_entry *entries;
    double *values; /* `profile_count` values for each entry */
    size_t entry_count;
};

/* The profiles of that kind and span that have `sample_type`, which may be NULL. Of more than `max_snapshots`
 * snapshots, an evenly spaced sample is returned. The caller frees the list. */
profile_list stack_history_profiles(struct facts *facts, enum profile_kind kind, enum profile_span span,
                                    const char *sample_type);

/* The history is allocated in the facts' arena. `label_of` may be NULL. A sample type that a profile lacks counts as
 * zero, so all histories of one list of profiles have the same entries in the same order. */
struct stack_history stack_history_build(struct facts *facts, const profile_list *profiles, const char *sample_type,
                                         stack_history_label_fn *label_of);

/* The same entries with another sample type, in only the first and the last profile. That is enough for their gains. */
struct stack_history stack_history_ends(struct facts *facts, const struct stack_history *history,
                                        const char *sample_type);

static inline const double *stack_history_values(const struct stack_history *history, size_t entry) {
    return &history->values[entry * history->profile_count];
}

/* The entry's sum over all profiles. */
double stack_history_sum(const struct stack_history *history, size_t entry);

/* The sum of all entries in each profile. */
struct numbers stack_history_totals(struct facts *facts, const struct stack_history *history);

/* The sum of the profiles' durations, in seconds; NaN if one has none. */
double stack_history_duration(const struct stack_history *history);
