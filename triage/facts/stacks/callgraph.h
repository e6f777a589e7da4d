/* Who calls whom among a program's own functions, over every stack of every profile. This is how plumbing is told
 * from handlers in code that no list knows: a line that calls many different functions is choosing between them. */
#pragma once

#include "facts/stacks/code.h"

struct link {
    uint32_t choices; /* how many functions the calling line was seen to call */
    bool varied;      /* they have different names, so they are not one method of an interface */
    bool indirect;    /* something shows that the callee was chosen at run time, even if it is the only one seen */
};

struct caller_facts {
    uint32_t callers;      /* distinct own functions that call it */
    function_id caller;    /* one of them */
    uint32_t sole_callees; /* distinct own functions that nothing else calls */
    bool stands_alone;     /* somewhere it is not inlined */
    bool listens;          /* native code that itself reads from connections, or waits for them */
    bool many;             /* as a root: several goroutines start there at once */
    bool serves;           /* as a root: it reads from a connection, or another root of its type or function does */
};

struct callgraph;

/* It lives in `arena`. */
struct callgraph *callgraph_new(struct arena *arena, struct code *code, struct profile *const *profiles, size_t count);

struct code *callgraph_code(const struct callgraph *graph);

/* `caller` is the own frame above, or the stack's root where there is none. */
struct link callgraph_between(const struct callgraph *graph, function_id caller, function_id callee);

const struct caller_facts *callgraph_about(const struct callgraph *graph, function_id function);

/* Whether the function is in `main` or in the module that has the most own functions. A C++ namespace
 * says nothing of whose code it is, so every own native function counts. */
bool callgraph_in_application(const struct callgraph *graph, function_id function);
