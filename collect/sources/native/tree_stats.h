/* A look at a process and its descendants: who they are, and how much they have run and switched threads. */
#pragma once

#include "sources/native/native.h"

/* A second. From here on, what the kernel does for us at each switch can take a hundredth of a core. */
enum { HIGH_SWITCH_RATE = 3000 };

struct tree_stats {
    int64_t time;
    VEC(pid_t) pids;
    double reaped_s; /* the CPU time of children that have ended */
    double code_kib; /* mapped for execution */
    double running_s, waiting_s, switches;
};

/* The last three figures are read only `by_thread`, which takes a file for each. */
struct tree_stats tree_stats_read(struct target *target, bool by_thread);
void tree_stats_free(struct tree_stats *family);

/* A second, between two looks `by_thread`. */
double tree_stats_switch_rate(const struct tree_stats *before, const struct tree_stats *now);

/* The share of a core that they got while they wanted one, between two looks `by_thread`. At most 1. */
double tree_stats_core_share(const struct tree_stats *before, const struct tree_stats *now);

/* Whether no process has come or gone between two looks. */
bool tree_stats_same_processes(const struct tree_stats *before, const struct tree_stats *now);
