/* Selects the profile that a view shows, by kind, target and time (time_range.h).
 *
 * The result is a copy, which the rest of this folder can change. profile_diff.h subtracts a base from it.
 * sample_filter.h drops samples and frames, by name_pattern.h and label_filter.h. */
#pragma once

#include "model/bundle.h"

/* The options as the user wrote them. NULL means the default. */
struct selection {
    const char *kind;
    const char *target;       /* a name, a substring of exactly one name, or "all" */
    const char *sample_index; /* a sample type's name or index */
    const char *snapshot;     /* a position from 1, "first", "last", or a time */
    const char *from, *to;    /* see time_range.h */
};

/* The profile that a view shows, and where it came from. */
struct selected_profile {
    struct profile *profile; /* owned */
    size_t type;
    int64_t total; /* percentages are relative to this. Filters do not change it */

    const char *target;   /* "" if it has no name */
    size_t target_count;  /* how many targets were merged */
    size_t other_targets; /* how many more have such profiles, if the user named none */

    size_t position;  /* of the first merged profile among its target's, from 1 */
    size_t count;     /* how many profiles were merged */
    size_t available; /* how many the target has */
    size_t omitted;   /* how many were left out because they overlap, or lack the sample type */

    const char *base;   /* the name of what was subtracted, or NULL; it lives in the pool */
    bool total_of_base; /* `total` is the base's, and not the sum of the absolute differences */
    bool filtered;
};

void selected_profile_free(struct selected_profile *selected);
DEFINE_AUTO(selected_profile, selected_profile_free)

typedef VEC(const struct bundle_target *) target_list;

/* Lists the targets that `name` selects: all for NULL or "all", and else one. The caller frees the list. */
struct error *selection_targets(const struct bundle *bundle, const char *name, target_list *targets) MUST_USE;

/* Keeps the profiles that match the snapshot and the time range. `profiles` are sorted by time. It is an error if none
 * is left. */
struct error *selection_narrow(const struct bundle *bundle, const struct selection *selection, profile_list *profiles)
    MUST_USE;

/* Windows are merged. Of snapshots and cumulative profiles, the last is taken. The default kind is the first of cpu,
 * wall, heap and so on that has the sample type. The default target is the first that has the kind. An error lists
 * what the bundle has instead. */
struct error *selection_choose(const struct bundle *bundle, const struct selection *selection,
                               struct selected_profile **selected) MUST_USE;
