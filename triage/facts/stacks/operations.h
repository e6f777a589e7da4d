/* Divides weighted stacks among operations: the handlers, jobs and loops that a person would name.
 * docs/diagnosis.md gives the reasoning. */
#pragma once

#include "facts/stacks/branches.h"

struct operation {
    function_id function;
    function_id root;   /* where its goroutines start; 0 if its stacks are cut */
    function_id inner;  /* the deepest own function below it that has most of its weight; or 0 */
    function_id beside; /* the heaviest handler of the plumbing that calls it, where it is no handler itself; or 0 */
    double weight, inner_weight;
    bool chosen; /* plumbing chose it among others, as a router does a handler */
};

struct operations {
    struct operation *items; /* heaviest first */
    size_t count;
    uint32_t *of_stack; /* a position in `items` for each stack, or INTERNER_ABSENT if it has no own frame */
};

/* The result lives in `arena`. */
struct operations operations_find(struct arena *arena, const struct callgraph *graph, const weighted_list *stacks);
