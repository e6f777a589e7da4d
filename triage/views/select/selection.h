/* Choosing what to look at in a bundle: by kind, target and time. */
#pragma once

#include "loader/bundle_load.h"

/* As the user wrote it. NULL leaves the choice to us. */
struct selection {
    const char *kind;
    const char *target;       /* a name, a part of only one name, or "all" */
    const char *sample_index; /* a sample type's name or position */
    const char *snapshot;     /* a position from 1, "first", "last", or a time */
    const char *from, *to;    /* see time_range.h */
};

/* The profile that a view shows, and where it came from. */
struct selected_profile {
    struct profile *profile; /* owned */
    size_t type;
    int64_t total;          /* what percentages are of: filters leave it alone */
    const char *target;     /* "" where it has no name */
    size_t target_count;    /* how many were added together */
    size_t other_targets;   /* that have such profiles too, where the user named none */
    size_t position, count; /* it is `count` profiles, from the one at `position` (from 1), of the */
    size_t available;       /* ones that its target has */
    size_t omitted;         /* because they overlap those, or lack the sample type */
    const char *base;       /* what has been subtracted, or NULL; lives in the pool */
    bool total_of_base;     /* else, with a base, the total adds up the differences' sizes */
    bool filtered;
};

void selected_profile_free(struct selected_profile *subject);
DEFINE_AUTO(selected_profile, selected_profile_free)

typedef VEC(const struct bundle_target *) target_list;

/* The targets that `name` means: all of them for NULL or "all", else one. The caller frees the list. */
struct error *selection_targets(const struct bundle *bundle, const char *name, target_list *targets) MUST_USE;

/* Leaves in `profiles`, which are by time, those that the snapshot and the period allow. That may not be none. */
struct error *selection_narrow(const struct bundle *bundle, const struct selection *selection, profile_list *profiles)
    MUST_USE;

/* Windows are added together. Of snapshots and of cumulative profiles, the last one is taken. With no kind, it is
 * the first of cpu, wall, heap and so on that has the sample type. With no target, it is the first that has the kind.
 * An error says what the bundle has instead. */
struct error *selection_choose(const struct bundle *bundle, const struct selection *selection,
                               struct selected_profile **subject) MUST_USE;
