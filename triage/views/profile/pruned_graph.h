/* The part of a call graph that is worth drawing. It only computes: graph_dot.h writes it. */
#pragma once

#include "views/profile/call_stats.h"

struct pruned_graph_edge {
    uint32_t caller, callee; /* positions among the nodes */
    int64_t weight;
    double indirectness; /* what passes through functions that are left out, less what does not, without signs */
};

struct pruned_graph {
    struct call_stats *stats;            /* by function, the largest flat first */
    size_t function_count;               /* before any were left out */
    VEC(struct pruned_graph_edge) edges; /* heaviest first */
};

struct pruned_graph_limits {
    size_t max_nodes;
    double min_node_weight, min_edge_weight; /* the least that is drawn */
};

/* `profile` is borrowed for as long as the result lives. */
struct pruned_graph *pruned_graph_new(const struct profile *profile, size_t sample_type,
                                      struct pruned_graph_limits limits);
void pruned_graph_free(struct pruned_graph *graph);
DEFINE_AUTO(pruned_graph, pruned_graph_free)
