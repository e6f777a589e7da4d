/* Goroutines grouped by stack and counted at each snapshot. It only computes: goroutines_view.h prints it. */
#pragma once

#include "model/evidence.h"

struct goroutine_stack_group {
    struct stack stack;   /* without the runtime's own frames, unless it has no others */
    double *counts;       /* one for each snapshot */
    double last_count;    /* the last of them */
    double growth;        /* since the first */
    const char *state;    /* the commonest in the dump, or else what the stack implies; "" if neither says */
    const char *creator;  /* "" without a dump */
    int64_t wait_minutes; /* the longest wait in the dump */
    size_t id;            /* settles ties */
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

/* The goroutine profiles to count in, or the full dumps, by time. The caller frees the list. */
profile_list goroutine_groups_snapshots(const struct evidence *evidence, bool dumps);

/* The dump that was taken nearest to `snapshot`, or NULL. */
const struct profile *goroutine_groups_nearest_dump(const struct evidence *evidence, const struct profile *snapshot);

/* `snapshots` are by time, and there is at least one. `dump`, which may be NULL and is borrowed, adds states, waits
 * and creators to the groups that it shares with them. */
struct goroutine_groups *goroutine_groups_new(const profile_list *snapshots, const struct profile *dump);
void goroutine_groups_free(struct goroutine_groups *census);
DEFINE_AUTO(goroutine_groups, goroutine_groups_free)

void goroutine_groups_sort(struct goroutine_groups *census, enum goroutine_groups_order order);

/* Drops the groups that `keep` refuses, from the totals too. */
void goroutine_groups_filter(struct goroutine_groups *census,
                             bool (*keep)(void *context, const struct goroutine_stack_group *group), void *context);
