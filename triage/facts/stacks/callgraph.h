/* Who calls whom among the application's functions, over every stack of every profile. It tells routers and helpers
 * from handlers in code that no list knows: a line that calls many different functions chooses between them, and a
 * function with many callers is a helper of them all. */
#pragma once

#include "facts/stacks/frames.h"

/* From a function to one that it calls, with nothing but libraries between. Edge 0 is empty, and leads to roots. */
struct call_edge {
    function_id caller, callee;
    uint32_t choices; /* how many functions the calling line was seen to call */
    bool varied;      /* they have different names, so they are not one method of an interface */
    bool indirect;    /* a framework called it, or it is a closure: it was chosen at run time */
};

struct call_node {
    uint32_t callers;      /* distinct application functions that call it */
    uint32_t caller_edge;  /* from one of them */
    uint32_t sole_callees; /* distinct functions that nothing else calls */
    uint32_t threads;      /* as a root: the most goroutines or threads that start there in one snapshot */
    bool has_own_frame;    /* somewhere it is not inlined */
    bool passes_request;   /* it was seen to hand a request on to another handler */
    bool polls;            /* it is native code that itself reads from connections, or waits for them */
    bool serves;           /* as a root: it reads from a connection, or routes for a root of its type that does */
};

struct callgraph;

/* It lives in `arena`. It sets the `edge` of each frame in the profiles' application stacks. */
struct callgraph *callgraph_new(struct arena *arena, struct frames *frames, struct profile *const *profiles,
                                size_t count);

struct frames *callgraph_frames(const struct callgraph *graph);
const struct call_node *callgraph_node(const struct callgraph *graph, function_id function);
const struct call_edge *callgraph_edge(const struct callgraph *graph, uint32_t edge);
size_t callgraph_edge_count(const struct callgraph *graph);

/* Whether the function is in `main` or in the module that has the most application functions. A namespace says
 * nothing of whose code it is, so all native code counts. */
bool callgraph_in_main_module(const struct callgraph *graph, function_id function);

/* Whether a stack is serving a request, by a framework's frame in it or by where it starts. */
bool callgraph_is_request(const struct callgraph *graph, const struct app_stack *stack);
