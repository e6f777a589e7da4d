#include "views/profile/pruned_graph.h"

#include <math.h>

#include "base/pair_interner.h"
#include "views/profile/merged_stacks.h"

struct graph_candidate {
    struct call_stats_node *node;
    double interest;
    size_t rank;
};

static double size_of(int64_t value) {
    return fabs((double)value);
}

/* The share of a node that does not pass along its heaviest edge. */
static double spread(const struct call_stats_node *node, struct call_stats_edges edges) {
    return edges.count && node->cum ? fmax(0, 1 - size_of(edges.items[0]->weight) / size_of(node->cum)) : 1;
}

static int max_interesting_first(const void *left, const void *right) {
    const struct graph_candidate *a = left;
    const struct graph_candidate *b = right;
    return a->interest != b->interest ? COMPARE(b->interest, a->interest) : COMPARE(a->rank, b->rank);
}

/* Functions say most where they do the work, or where paths part or meet. A link in a chain says little. */
static void choose_nodes(struct call_stats *calls, size_t most) {
    const double chain_link = 0.02;
    call_stats_sort(calls, ORDER_CUM);
    vec_each(node, &calls->nodes)
        (*node)->wants_edges = true;
    call_stats_find_edges(calls);
    AUTO_VEC(struct graph_candidate) candidates = {0};
    vec_each(each, &calls->nodes) {
        const struct call_stats_node *node = *each;
        double forks = chain_link + spread(node, node->callers) + spread(node, node->callees);
        vec_push(&candidates,
                 (struct graph_candidate){*each, size_of(node->flat) + size_of(node->cum) * forks, candidates.count});
    }
    vec_sort(&candidates, max_interesting_first);
    calls->nodes.count = 0;
    vec_each(candidate, &candidates)
        if (calls->nodes.count < most)
            vec_push(&calls->nodes, candidate->node);
    call_stats_sort(calls, ORDER_FLAT);
}

struct graph_edge_builder {
    struct pruned_graph *graph;
    const struct pool *pool;
    uint32_t *node_of_function; /* from 1 */
    struct pair_interner *keys;
    VEC(const struct merged_stack *) last_seen_in;
};

static void add_path(struct graph_edge_builder *linker, const struct merged_stack *path) {
    uint32_t caller = 0;
    bool skipped = false;
    for (size_t i = path->stack.depth; i-- > 0;) {
        uint32_t callee = linker->node_of_function[pool_frame(linker->pool, path->stack.frames[i])->function];
        if (caller && callee && caller != callee) {
            uint32_t id = pair_interner_add(linker->keys, caller, callee);
            struct pruned_graph_edge *edge = vec_at(&linker->graph->edges, id);
            int64_t added = *vec_at(&linker->last_seen_in, id) == path ? 0 : path->value;
            *edge = (struct pruned_graph_edge){caller - 1, callee - 1, wrapping_add(edge->weight, added),
                                               edge->indirectness + (skipped ? size_of(added) : -size_of(added))};
            *vec_at(&linker->last_seen_in, id) = path;
        }
        caller = callee ? callee : caller;
        skipped = !callee;
    }
}

static void find_edges(struct pruned_graph *graph, const struct profile *profile, size_t sample_type) {
    AUTO(interner) names = interner_new();
    AUTO(pair_interner) keys = pair_interner_new();
    vec_each(node, &graph->stats->nodes)
        interner_add(names, bytes_of((*node)->function));
    AUTO_FREE uint32_t *node_of_function = xcalloc(pool_function_count(profile->pool), sizeof *node_of_function);
    for (function_id id = 0; id < pool_function_count(profile->pool); id++) {
        uint32_t position = interner_find(names, bytes_of(pool_function(profile->pool, id)));
        node_of_function[id] = position == INTERNER_NOT_FOUND ? 0 : position + 1;
    }
    struct graph_edge_builder linker = {graph, profile->pool, node_of_function, keys, {0}};
    AUTO_FREE merged_stacks paths = merged_stacks_of(profile, sample_type, 0);
    vec_each(path, &paths)
        add_path(&linker, path);
    vec_free(&linker.last_seen_in);
}

static int heaviest_first(const void *left, const void *right) {
    const struct pruned_graph_edge *a = left;
    const struct pruned_graph_edge *b = right;
    if (size_of(a->weight) != size_of(b->weight))
        return COMPARE(size_of(b->weight), size_of(a->weight));
    return a->caller != b->caller ? COMPARE(a->caller, b->caller) : COMPARE(a->callee, b->callee);
}

/* Graphviz takes minutes over a thicket. Each node keeps its heaviest caller, however light. */
static void thin_edges(struct pruned_graph *graph, double least) {
    enum { EDGES_PER_NODE = 2 };
    const double minor = 0.05; /* of the callee: an edge that light through left-out functions only clutters */
    size_t nodes = graph->stats->nodes.count;
    AUTO_FREE bool *called = xcalloc(nodes + 1, sizeof *called);
    size_t kept = 0;
    vec_each(edge, &graph->edges) {
        double weight = size_of(edge->weight);
        bool clutter = edge->indirectness > 0 && weight < minor * size_of(graph->stats->nodes.items[edge->callee]->cum);
        if (weight > 0 && (!called[edge->callee] || (weight >= least && !clutter && kept < EDGES_PER_NODE * nodes)))
            graph->edges.items[kept++] = *edge;
        called[edge->callee] = true;
    }
    graph->edges.count = kept;
}

struct pruned_graph *pruned_graph_new(const struct profile *profile, size_t sample_type,
                                      struct pruned_graph_limits limits) {
    struct pruned_graph *graph = xcalloc(1, sizeof *graph);
    graph->stats = call_stats_new(profile, sample_type, BY_FUNCTION);
    graph->function_count = graph->stats->nodes.count;
    call_stats_keep_large(graph->stats, limits.min_node_weight);
    choose_nodes(graph->stats, limits.max_nodes);
    find_edges(graph, profile, sample_type);
    vec_sort(&graph->edges, heaviest_first);
    thin_edges(graph, limits.min_edge_weight);
    return graph;
}

void pruned_graph_free(struct pruned_graph *graph) {
    call_stats_free(graph->stats);
    vec_free(&graph->edges);
    free(graph);
}
