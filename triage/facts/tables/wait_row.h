/* The row of the tables of goroutines and threads. waits.c makes the rows, and calls the other wait_*.c files to fill
 * their columns. */
#pragma once

#include "facts/sites.h"
#include "facts/waits/wait_graph.h"

/* The goroutines or threads that wait in one place, or for the locks of one type. */
struct wait_row {
    struct profile_site site;
    const char *wait, *work, *writer;
    bool lock, pool, brief, resting, idle, echo, long_poll, cleanup, test;
    double depth, entry_count, readers;
    struct texts writer_stack;

    /* From wait_ages.c. */
    double waited, minutes, stuck, leaked, process_age, age_spread, id_spread;
    const char *creator, *starter;
    bool for_request;
    struct texts stuck_in;

    /* From wait_holders.c. */
    const char *holder, *holder_culprit, *holder_edge, *holder_why, *holder_wait, *holder_waits_at, *next_waits_at;
    const char *thread, *holder_thread, *cycle_edge;
    bool holder_certain, holder_idle, holder_gone, could_be_held, unsearched, cycle_of_locks;
    double holder_presence, holder_count, holder_waited, locks, cycle, cycle_snapshots;
    struct texts holder_stack, next_stack, blockers;

    /* From wait_handles.c. */
    const char *handle, *opener;
    double opener_share;
};

struct wait_rows {
    struct wait_row *items;
    size_t count;
    struct interner *groups; /* maps a site's group to its row */
};

/* The row that a thread belongs to, or NULL. */
struct wait_row *wait_row_of(const struct wait_rows *rows, const struct snapshot_thread *thread);

/* Builds the wait graph of each of the history's snapshots, and calls the next three functions. */
void wait_graphs_add(struct facts *facts, const struct stack_history *history, const struct wait_rows *rows);

/* Adds what a dump, or a snapshot of threads, says about ages, ids and creators. */
void wait_ages_add(struct facts *facts, const struct wait_rows *rows, const struct thread_snapshot *snapshot);

/* Sets each row's element of `worst` to its worst queue in the graph, if it has any, and counts the row's locks. */
void wait_holders_find_worst(const struct wait_rows *rows, const struct wait_graph *graph,
                             const struct wait_queue **worst);

/* Adds each row's holder: the one that most snapshots show. `worst` has the results of wait_holders_find_worst for
 * `count` snapshots, one after the other. The last snapshot is the most detailed. */
void wait_holders_add(struct facts *facts, const struct wait_rows *rows, const struct wait_queue *const *worst,
                      size_t count);

/* Adds, for goroutines that keep a library's handle, the application function that opens such handles. */
void wait_handles_add(struct facts *facts, const struct wait_rows *rows);
