/* The call graph of the application's functions, over all stacks of all profiles.
 *
 * Its shape tells routers and helpers from handlers in code that no pattern knows: a line that calls many different
 * functions is a router (high fan-out), and a function with many callers is a helper (high fan-in). */
#pragma once

#include "facts/stacks/frames.h"

/* A call between two application functions, perhaps through library frames. Edge 0 is empty: it leads to roots. */
struct call_edge {
    function_id caller, callee;
    double fan_out; /* callgraph_many of the functions that the calling line was seen to call */
    bool varied;    /* they have different names, so they are not implementations of one interface method */
    bool indirect;  /* the callee was chosen at run time: a framework called it, or it is a closure */
};

struct call_node {
    uint32_t callers;      /* distinct application functions that call it */
    uint32_t caller_edge;  /* the edge from one of them */
    uint32_t sole_callees; /* distinct callees that have no other caller */
    uint32_t threads;      /* as a root: the most goroutines or threads that start there in one snapshot */
    bool has_own_frame;    /* it is not inlined in at least one place */
    bool passes_request;   /* it was seen to pass a request on to another handler */
    bool polls;            /* native code that reads from connections itself, or waits for them */
    bool serves; /* as a root: it reads from a connection, or routes requests for a root of its type that does */
};

struct callgraph {
    struct frames *frames;
    struct call_node *nodes; /* by function */
    VEC(struct call_edge) edges;
    uint32_t main_module; /* an interned name part */
};

/* The graph is allocated in `arena`. This makes the profiles' application stacks, and sets `edge` in their frames.
 * `frames` must not have made any others yet. */
struct callgraph *callgraph_new(struct arena *arena, struct frames *frames, struct profile *const *profiles,
                                size_t count);

static inline const struct call_node *callgraph_node(const struct callgraph *graph, function_id function) {
    return &graph->nodes[function];
}

static inline const struct call_edge *callgraph_edge(const struct callgraph *graph, uint32_t edge) {
    return &graph->edges.items[edge];
}

/* Maps a count of callers or callees to the range from 0 to 1: 0 for one, 0.25 for two, 0.44 for three, 0.81 for ten.
 */
static inline double callgraph_many(uint32_t count) {
    if (count < 2)
        return 0;
    double others = 1 - 1.0 / count;
    return others * others;
}

/* How certain it is, from 0 to 1, that a router called the frame. */
static inline double callgraph_router_strength(const struct callgraph *graph, struct app_frame frame) {
    const struct call_edge *edge = callgraph_edge(graph, frame.edge);
    if (!edge->varied || frame.kind == CALL_CALLBACK)
        return 0;
    return edge->fan_out;
}

/* Whether the function is in `main`, or in the module with the most application functions. A C++ namespace does not say
 * whose code it is, so all native code counts. */
bool callgraph_in_main_module(const struct callgraph *graph, function_id function);

/* Whether a stack serves a request, judged by its framework frames or by its root. */
bool callgraph_is_request(const struct callgraph *graph, const struct app_stack *stack);
