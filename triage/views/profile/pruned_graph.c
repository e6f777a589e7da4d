#include "views/profile/pruned_graph.h"

#include <math.h>

#include "base/pair_interner.h"
#include "views/profile/merged_stacks.h"

struct graph_candidate {
    struct call_stats_node *node;
    double score;
    size_t rank;
};

static double magnitude(int64_t value) {
    return fabs((double)value);
}

/* Returns the share of a node's cum that does not go along the heaviest of `edges`. */
static double spread(const struct call_stats_node *node, struct call_stats_edges edges) {
    if (edges.count == 0 || node->cum == 0)
        return 1;
    return fmax(0, 1 - magnitude(edges.items[0]->weight) / magnitude(node->cum));
}

static int most_interesting_first(const void *left, const void *right) {
    const struct graph_candidate *a = left;
    const struct graph_candidate *b = right;
    if (a->score != b->score)
        return COMPARE(b->score, a->score);
    return COMPARE(a->rank, b->rank);
}

static void choose_nodes(struct call_stats *stats, size_t max_nodes) {
    const double base_branching = 0.02;
    call_stats_sort(stats, ORDER_CUM);
    vec_each(node, &stats->nodes)
        (*node)->wants_edges = true;
    call_stats_find_edges(stats);
    AUTO_VEC(struct graph_candidate) candidates = {0};
    vec_each(each, &stats->nodes) {
        const struct call_stats_node *node = *each;
        double branching = base_branching + spread(node, node->callers) + spread(node, node->callees);
        vec_push(&candidates, (struct graph_candidate){*each, magnitude(node->flat) + magnitude(node->cum) * branching,
                                                       candidates.count});
    }
    vec_sort(&candidates, most_interesting_first);
    stats->nodes.count = 0;
    vec_each(candidate, &candidates)
        if (stats->nodes.count < max_nodes)
            vec_push(&stats->nodes, candidate->node);
    call_stats_sort(stats, ORDER_FLAT);
}

struct graph_edge_builder {
    struct pruned_graph *graph;
    const uint32_t *node_of_frame; /* a node's index plus 1, or 0 if the function was dropped */
    struct pair_interner *edge_ids;
    VEC(const struct merged_stack *) last_stack; /* by edge; a stack counts once for each edge */
    VEC(uint32_t) kept_depths;                   /* of the current stack */
};

static void add_to_edge(struct graph_edge_builder *builder, uint32_t caller, uint32_t callee,
                        const struct merged_stack *merged, bool is_indirect) {
    uint32_t id = pair_interner_add(builder->edge_ids, caller, callee);
    if (id == builder->graph->edges.count)
        vec_push(&builder->graph->edges, (struct pruned_graph_edge){.caller = caller, .callee = callee});
    const struct merged_stack **last_stack = vec_at(&builder->last_stack, id);
    if (*last_stack == merged)
        return;
    *last_stack = merged;
    struct pruned_graph_edge *edge = &builder->graph->edges.items[id];
    edge->weight = wrapping_add(edge->weight, merged->value);
    edge->indirectness += is_indirect ? magnitude(merged->value) : -magnitude(merged->value);
}

static void add_stack(struct graph_edge_builder *builder, const struct merged_stack *merged) {
    /* Which frames are kept is unpredictable, so they are collected without a branch. */
    uint32_t *kept = vec_extend(&builder->kept_depths, merged->stack.depth);
    size_t count = 0;
    for (uint32_t depth = 0; depth < merged->stack.depth; depth++) {
        kept[count] = depth;
        count += builder->node_of_frame[merged->stack.frames[depth]] ? 1 : 0;
    }
    for (size_t i = count; i-- > 1;) {
        uint32_t caller = builder->node_of_frame[merged->stack.frames[kept[i]]];
        uint32_t callee = builder->node_of_frame[merged->stack.frames[kept[i - 1]]];
        if (caller != callee)
            add_to_edge(builder, caller - 1, callee - 1, merged, kept[i] != kept[i - 1] + 1);
    }
}

static void find_edges(struct pruned_graph *graph, const struct profile *profile, size_t sample_type) {
    const struct pool *pool = profile->pool;
    AUTO(interner) names = interner_new();
    vec_each(node, &graph->stats->nodes)
        interner_add(names, bytes_of((*node)->function));
    AUTO_FREE uint32_t *node_of_function = xcalloc(pool_function_count(pool), sizeof *node_of_function);
    for (function_id id = 0; id < pool_function_count(pool); id++) {
        uint32_t index = interner_find(names, bytes_of(pool_function(pool, id)));
        if (index != INTERNER_NOT_FOUND)
            node_of_function[id] = index + 1;
    }
    AUTO_FREE uint32_t *node_of_frame = xcalloc(pool_frame_count(pool), sizeof *node_of_frame);
    for (frame_id id = 0; id < pool_frame_count(pool); id++)
        node_of_frame[id] = node_of_function[pool_frame(pool, id)->function];

    AUTO(pair_interner) edge_ids = pair_interner_new();
    struct graph_edge_builder builder = {.graph = graph, .node_of_frame = node_of_frame, .edge_ids = edge_ids};
    AUTO_FREE merged_stacks stacks = merged_stacks_for_sums(profile, sample_type);
    vec_each(merged, &stacks)
        add_stack(&builder, merged);
    vec_free(&builder.last_stack);
    vec_free(&builder.kept_depths);
}

static int heaviest_first(const void *left, const void *right) {
    const struct pruned_graph_edge *a = left;
    const struct pruned_graph_edge *b = right;
    if (magnitude(a->weight) != magnitude(b->weight))
        return COMPARE(magnitude(b->weight), magnitude(a->weight));
    if (a->caller != b->caller)
        return COMPARE(a->caller, b->caller);
    return COMPARE(a->callee, b->callee);
}

/* Graphviz takes minutes on a dense graph, so light edges are dropped. Each node keeps its heaviest incoming edge. */
static void prune_edges(struct pruned_graph *graph, double min_weight) {
    enum { EDGES_PER_NODE = 2 };
    const double min_indirect_share = 0.05; /* of the callee's cum */
    size_t node_count = graph->stats->nodes.count;
    AUTO_FREE bool *has_caller = xcalloc(node_count + 1, sizeof *has_caller);
    size_t kept = 0;
    vec_each(edge, &graph->edges) {
        double weight = magnitude(edge->weight);
        double callee_cum = magnitude(graph->stats->nodes.items[edge->callee]->cum);
        bool is_light = weight < min_weight || (edge->indirectness > 0 && weight < min_indirect_share * callee_cum);
        bool is_wanted = !has_caller[edge->callee] || (!is_light && kept < EDGES_PER_NODE * node_count);
        has_caller[edge->callee] = true;
        if (weight > 0 && is_wanted)
            graph->edges.items[kept++] = *edge;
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
    prune_edges(graph, limits.min_edge_weight);
    return graph;
}

void pruned_graph_free(struct pruned_graph *graph) {
    call_stats_free(graph->stats);
    vec_free(&graph->edges);
    free(graph);
}
