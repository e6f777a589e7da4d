/* Names the function to blame for stacks that end in one place, such as a wait or an allocation. */
#pragma once

#include "expr/value.h"
#include "facts/stacks/branches.h"

/* Each name is NULL where there is none. */
struct blame {
    const char *function;  /* the application's innermost function that is particular to these stacks */
    const char *operation; /* the handler, job or loop that nearly all of them are under */
    const char *root;      /* where their goroutines start */
    function_id entry;
    size_t operations; /* how many lead there */
    bool application;  /* `function` is in the program's main module */
    bool request;      /* most are serving one */
    bool cut;          /* most have lost their outer frames */
    struct texts stack;
};

enum blame_end { BLAME_WAIT, BLAME_ALLOCATION };

/* What it points to lives in `arena`. `site` is blamed where the stacks have no own frame. */
struct blame blame_stacks(struct arena *arena, const struct callgraph *graph, const weighted_list *stacks,
                          function_id site, enum blame_end end);

/* Whether a stack is serving a request, by a framework's frame in it or by where it starts. */
bool blame_is_request(const struct callgraph *graph, const struct trail *trail);

/* Whether `a` stands for its kind better than `b`, which may be NULL: it is whole, heavier, or else first by name. */
bool blame_prefers(struct code *code, const struct weighted *a, const struct weighted *b);

/* A stack's functions, leaf first. */
struct texts blame_names(struct arena *arena, const struct pool *pool, stack_id stack);
