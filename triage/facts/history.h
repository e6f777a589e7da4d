/* One sample type of several profiles, as each distinct stack's values over time. The capture's own stacks are left
 * out, and so are the snapshots on the shorter side of a restart. */
#pragma once

#include "facts/facts.h"

struct history_entry {
    stack_id stack;
    const char *label; /* what keeps it apart from others with that stack; or NULL */
};

struct history {
    const struct profile **profiles; /* by time */
    double *times;                   /* in seconds */
    size_t length;
    const char *sample_type; /* NULL: each profile's default */
    struct history_entry *entries;
    double *values; /* `length` for each entry */
    size_t count;
};

/* The profiles of `kind` that have `sample_type` (NULL: their default), with that span. The caller frees the list. */
profile_list history_profiles(struct facts *facts, enum profile_kind kind, enum profile_span span,
                              const char *sample_type);

/* Gives a text that lives as long as the pool, and is the same pointer where it is equal; or NULL. */
typedef const char *history_labeller(const struct profile *profile, labels_id labels);

/* It lives in the facts' arena. `label_of` may be NULL. A sample type that a profile lacks counts as zero, so the
 * histories of one list of profiles have the same entries in the same order. */
struct history history_of(struct facts *facts, const profile_list *profiles, const char *sample_type,
                          history_labeller *label_of);

static inline const double *history_values(const struct history *history, size_t entry) {
    return &history->values[entry * history->length];
}

/* All the entries' sums, in each profile. */
struct numbers history_totals(struct facts *facts, const struct history *history);

/* The sum of the profiles' durations, in seconds; NaN if one has none. */
double history_covered(const struct history *history);
