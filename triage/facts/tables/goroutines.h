/* The goroutine tables' rows, which goroutines.c makes and holders.c completes. */
#pragma once

#include "facts/history.h"
#include "facts/stacks/stops.h"

struct goroutines_row {
    struct trend trend;
    struct numbers counts;
    double snapshots, total;
    const char *file;
    struct history history;
    struct stop *stops; /* for each of its stacks */
};

struct group_row {
    const char *function, *site, *owner, *wait, *operation, *root, *creator, *entry, *follows, *file;
    bool lock, pool, resting, own, application, echo, request, cut;
    struct trend trend;
    struct numbers counts;
    double share, entry_count, operations, minutes, stuck, readers;
    struct texts stack;

    const char *writer, *holder, *holder_wait, *holder_waits_at, *holder_waits_for, *holder_operation;
    double holder_presence, holder_count;
    bool holder_certain, deadlock;
    struct texts writer_stack, holder_stack;

    const struct history_group *group;
    uint64_t holder_queue; /* of the lock for which the holder itself waits; or 0 */
};

/* Finds who has what the largest groups wait for, and which of those wait for each other. */
void holders_find(struct facts *facts, const struct goroutines_row *all, struct group_row *rows, size_t count);
