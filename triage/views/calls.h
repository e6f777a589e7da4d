/* A profile added up by function, file or line, and who calls whom, with the numbers that pprof gives.
 * It only computes: top, tree and peek print it. */
#pragma once

#include "model/profile.h"
#include "views/pattern.h"

enum granularity { BY_FUNCTION, BY_FILE, BY_LINE };

struct calls_edge {
    const struct calls_node *caller, *callee;
    int64_t weight;
};

/* Heaviest first. */
struct call_edges {
    const struct calls_edge **items;
    size_t count;
};

struct calls_node {
    const char *function, *file; /* "" where the granularity leaves it out */
    uint32_t line;
    int64_t flat, cum;                  /* a sample adds to cum once, however often the node is in its stack */
    bool linked;                        /* set it to have calls_link find the edges */
    struct call_edges callers, callees; /* without calls to itself */
};

struct calls {
    VEC(struct calls_node *) nodes; /* without those whose flat and cum are both 0 */
    struct calls_index *index;
};

/* `profile` is borrowed for as long as the result lives. One without its stacks can only be counted BY_FUNCTION, and
 * not linked. */
struct calls *calls_count(const struct profile *profile, size_t sample_type, enum granularity granularity);
void calls_free(struct calls *calls);
DEFINE_AUTO(calls, calls_free)

enum calls_order { ORDER_FLAT, ORDER_CUM, ORDER_NAME };

/* The largest come first, whatever their sign. */
void calls_sort(struct calls *calls, enum calls_order order);

/* Each drops nodes from the list, though edges still lead to them: those whose function (or file, where they have
 * none) does not match, or those whose cum is smaller than `least`. */
void calls_keep_matching(struct calls *calls, struct pattern *pattern);
void calls_keep_large(struct calls *calls, double least);

/* Finds the callers and callees of the nodes marked `linked`. Call it once. */
void calls_link(struct calls *calls);

/* "function", "file" or "function file:line", whole or with its names shortened. */
const char *calls_name(struct arena *arena, const struct calls_node *node, bool whole);
