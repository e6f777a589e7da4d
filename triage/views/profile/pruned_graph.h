/* Reduces a call graph to the nodes and edges that are worth drawing. graph_dot.h writes the result.
 *
 * Nodes below a minimum weight are dropped. The rest are scored: a function matters where it has flat time, or where
 * paths branch or join, and hardly at all as a link in a chain. The best are kept. Each stack is then walked again,
 * skipping the dropped functions, so an edge may be indirect, like pprof's residual edges. Last, light edges are
 * dropped. */
#pragma once

#include "views/profile/call_stats.h"

struct pruned_graph_edge {
    uint32_t caller, callee; /* indexes into the nodes */
    int64_t weight;
    double indirectness; /* the absolute weight that passes through dropped functions, minus that which does not */
};

struct pruned_graph {
    struct call_stats *stats;            /* the nodes: functions, sorted by flat */
    size_t function_count;               /* before pruning */
    VEC(struct pruned_graph_edge) edges; /* heaviest first */
};

struct pruned_graph_limits {
    size_t max_nodes;
    double min_node_weight, min_edge_weight;
};

/* `profile` must outlive the result. */
struct pruned_graph *pruned_graph_new(const struct profile *profile, size_t sample_type,
                                      struct pruned_graph_limits limits);
void pruned_graph_free(struct pruned_graph *graph);
DEFINE_AUTO(pruned_graph, pruned_graph_free)
