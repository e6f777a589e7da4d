/* Sums a profile by function, file or line, and finds the calls between those nodes. The numbers are pprof's.
 *
 * This folder has the views of one profile, and three ways to aggregate it that they share:
 *
 *     call_stats.h      by node        top.h, tree.h, source_listing.h, and pruned_graph.h for graph_dot.h
 *     merged_stacks.h   by stack       traces.h, export.h
 *     call_tree.h       by call path   flame_layout.h for flame_svg.h, and the HTML report */
#pragma once

#include "model/profile.h"
#include "views/select/name_pattern.h"

enum granularity { BY_FUNCTION, BY_FILE, BY_LINE };

struct call_stats_edge {
    const struct call_stats_node *caller, *callee;
    int64_t weight;
};

/* Sorted by weight, heaviest first. */
struct call_stats_edges {
    const struct call_stats_edge **items;
    size_t count;
};

struct call_stats_node {
    const char *function, *file; /* "" if the granularity does not use it */
    uint32_t line;
    int64_t flat, cum;                        /* a sample adds to cum once, even if the node recurs in its stack */
    uint32_t name_rank;                       /* its place in ORDER_NAME; call_stats_find_edges sets it */
    const char *short_name;                   /* cached by call_stats_node_name */
    bool wants_edges;                         /* the caller sets this before call_stats_find_edges */
    struct call_stats_edges callers, callees; /* without the node's calls to itself */
};

struct call_stats {
    VEC(struct call_stats_node *) nodes; /* without those whose flat and cum are both 0 */
    struct call_stats_index *index;      /* private */
};

/* `profile` must outlive the result. A profile that was loaded without stacks supports only BY_FUNCTION, and no edges.
 */
struct call_stats *call_stats_new(const struct profile *profile, size_t sample_type, enum granularity granularity);
void call_stats_free(struct call_stats *stats);
DEFINE_AUTO(call_stats, call_stats_free)

enum call_stats_order { ORDER_FLAT, ORDER_CUM, ORDER_NAME };

/* ORDER_FLAT and ORDER_CUM put the largest absolute value first. */
void call_stats_sort(struct call_stats *stats, enum call_stats_order order);

/* These remove nodes from the list, though edges still lead to them. The pattern is matched against a node's function,
 * or its file if it has no function. */
void call_stats_keep_matching(struct call_stats *stats, struct name_pattern *pattern);
void call_stats_keep_large(struct call_stats *stats, double min_cum);

/* Fills in the callers and callees of the nodes that have `wants_edges` set. Call it only once. */
void call_stats_find_edges(struct call_stats *stats);

/* Returns "function", "file" or "function file:line". The text lives as long as `stats`. */
const char *call_stats_node_name(const struct call_stats *stats, const struct call_stats_node *node, bool full_names);
