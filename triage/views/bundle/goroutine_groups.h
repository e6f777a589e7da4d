/* Groups goroutines by stack, and counts each group at each snapshot. goroutines_view.h prints the result.
 *
 * Counts come from goroutine profiles, which are taken often. States, waits and creators come from the full dump that
 * is nearest in time, matched by stack.
 *
 * The other files in this folder each have one view of what is not a profile: metrics_view.h and histograms_view.h,
 * log_lines.h and log_templates_view.h (both select lines with log_query.h), requests_view.h, timeline.h and
 * file_list.h. */
#pragma once

#include "model/evidence.h"

struct goroutine_stack_group {
    struct stack stack; /* without the runtime's frames, unless it has no others */
    double *counts;     /* one for each snapshot */
    double last_count;
    double growth;        /* the last count minus the first */
    const char *state;    /* the most common one in the dump, or else what the stack implies, or "" */
    const char *creator;  /* "" without a dump */
    int64_t wait_minutes; /* the longest wait in the dump */
    size_t id;            /* in order of first appearance; it breaks ties in sorting */
};

struct goroutine_groups {
    struct arena *arena;
    const struct pool *pool;
    size_t snapshot_count;
    int64_t *times;
    double *totals;
    const struct profile *dump;
    VEC(struct goroutine_stack_group) groups;
};

enum goroutine_groups_order { GOROUTINES_BY_COUNT, GOROUTINES_BY_GROWTH, GOROUTINES_BY_WAIT };

/* Returns the goroutine profiles, or with `dumps` the full dumps, sorted by time. The caller frees the list. */
profile_list goroutine_groups_snapshots(const struct evidence *evidence, bool dumps);

/* Returns the dump that is nearest in time to `snapshot`, or NULL. */
const struct profile *goroutine_groups_nearest_dump(const struct evidence *evidence, const struct profile *snapshot);

/* `snapshots` are sorted by time, and there is at least one. `dump` is borrowed, and may be NULL. */
struct goroutine_groups *goroutine_groups_new(const profile_list *snapshots, const struct profile *dump);
void goroutine_groups_free(struct goroutine_groups *grouped);
DEFINE_AUTO(goroutine_groups, goroutine_groups_free)

void goroutine_groups_sort(struct goroutine_groups *grouped, enum goroutine_groups_order order);

/* Removes the groups for which `keep` is false, and updates the totals. */
void goroutine_groups_filter(struct goroutine_groups *grouped,
                             bool (*keep)(void *context, const struct goroutine_stack_group *group), void *context);
