/* A profile added up by function, file or line, and who calls whom, with the numbers that pprof gives.
 * It only computes: top, tree and peek print it. */
#pragma once

#include "model/profile.h"
#include "views/select/name_pattern.h"

enum granularity { BY_FUNCTION, BY_FILE, BY_LINE };

struct call_stats_edge {
    const struct call_stats_node *caller, *callee;
    int64_t weight;
};

/* Heaviest first. */
struct call_stats_edges {
    const struct call_stats_edge **items;
    size_t count;
};

struct call_stats_node {
    const char *function, *file; /* "" where the granularity leaves it out */
    uint32_t line;
    int64_t flat, cum;                        /* a sample adds to cum once, however often the node is in its stack */
    bool wants_edges;                         /* set it to have call_stats_find_edges find the edges */
    struct call_stats_edges callers, callees; /* without calls to itself */
};

struct call_stats {
    VEC(struct call_stats_node *) nodes; /* without those whose flat and cum are both 0 */
    struct call_stats_index *index;
};

/* `profile` is borrowed for as long as the result lives. One without its stacks can only be counted BY_FUNCTION, and
 * not linked. */
struct call_stats *call_stats_new(const struct profile *profile, size_t sample_type, enum granularity granularity);
void call_stats_free(struct call_stats *calls);
DEFINE_AUTO(call_stats, call_stats_free)

enum call_stats_order { ORDER_FLAT, ORDER_CUM, ORDER_NAME };

/* The largest come first, whatever their sign. */
void call_stats_sort(struct call_stats *calls, enum call_stats_order order);

/* Each drops nodes from the list, though edges still lead to them: those whose function (or file, where they have
 * none) does not match, or those whose cum is smaller than `least`. */
void call_stats_keep_matching(struct call_stats *calls, struct name_pattern *pattern);
void call_stats_keep_large(struct call_stats *calls, double least);

/* Finds the callers and callees of the nodes marked `linked`. Call it once. */
void call_stats_find_edges(struct call_stats *calls);

/* "function", "file" or "function file:line", whole or with its names shortened. */
const char *call_stats_node_name(struct arena *arena, const struct call_stats_node *node, bool whole);
