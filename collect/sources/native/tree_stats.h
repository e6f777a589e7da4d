/* A reading of the target's process tree: its pids, its CPU time and its context switches. */
#pragma once

#include "sources/native/native.h"

/* Context switches per second above which our perf events can cost 1% of a core. */
enum { HIGH_SWITCH_RATE = 3000 };

struct tree_stats {
    int64_t time;
    VEC(pid_t) pids;
    double reaped_s; /* the CPU time of children that have exited */
    double code_kib; /* the size of all executable mappings */
    double running_s, waiting_s, switches;
};

/* The last three fields are set only with `by_thread`, which reads one file for each thread. */
struct tree_stats tree_stats_read(struct target *target, bool by_thread);
void tree_stats_free(struct tree_stats *stats);

/* Context switches per second between two readings `by_thread`. */
double tree_stats_switch_rate(const struct tree_stats *before, const struct tree_stats *now);

/* The share of a core that the threads got while they were runnable, between two readings `by_thread`. At most 1. */
double tree_stats_core_share(const struct tree_stats *before, const struct tree_stats *now);

/* Whether no process has started or exited between two readings. */
bool tree_stats_same_processes(const struct tree_stats *before, const struct tree_stats *now);
