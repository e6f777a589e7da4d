/* How the weight of a set of stacks is distributed over the call graph's functions and edges.
 *
 * One `struct stack_set` is reused for many sets, so a small set costs time only for the functions that it has. A stack
 * counts once for a function, at that function's outermost frame. */
#pragma once

#include "facts/stacks/callgraph.h"

struct weighted_stack {
    stack_id stack;
    double weight;
};

typedef VEC(struct weighted_stack) weighted_stacks;

/* Where the weight that passes through a function goes next. */
struct call_weights {
    double routed;           /* to a router further down */
    double max_callee;       /* to its heaviest callee */
    double sum, sum_squares; /* over its callees */
};

struct function_total {
    uint32_t serial; /* of the set that `weight` belongs to */
    bool has_call_weights;
    double weight;
};

/* An application stack as a set sees it, with any callers that were restored. */
struct set_stack {
    const struct app_stack *app;
    function_id root;
    const struct app_frame *frames; /* root first */
    size_t count;
};

/* Holds the frames of a set_stack. Each thread needs its own. A zeroed one is ready for use. */
struct set_stack_buffer {
    VEC(struct app_frame) frames;
    VEC(uint32_t) last_restored; /* by function: the `serial` of the last restored stack that had it */
    uint32_t serial;
};

struct stack_set {
    const struct callgraph *graph;
    struct frames *frames;
    uint32_t serial;
    double weight;                 /* of all the stacks */
    struct function_total *totals; /* by function */
    struct call_weights *calls;    /* by function */

    /* Private to stack_set.c. */
    double *edge_weights; /* by edge; all zero between calls */
    VEC(uint32_t) used_edges;
    uint32_t *caller_edges; /* by function, while truncated stacks are being restored; else NULL */
    struct set_stack_buffer buffer;
};

/* The result is allocated in `arena`. */
struct stack_set *stack_set_new(struct arena *arena, const struct callgraph *graph);

/* Replaces the set with `stacks`. With `restore`, each truncated stack is extended with the callers that the other
 * stacks show most often. */
void stack_set_load(struct stack_set *set, const weighted_stacks *stacks, bool restore);

/* Like stack_set_load without `restore`, and returns the typical stack: the one with the most functions that over half
 * of the weight passes through. It is faster, because only that stack's functions get their `calls`. Returns 0 if the
 * set is empty. */
stack_id stack_set_load_typical(struct stack_set *set, const weighted_stacks *stacks);

/* The result is valid until the next call with that buffer. For the set's own stacks, it changes nothing else. */
struct set_stack stack_set_stack(const struct stack_set *set, struct set_stack_buffer *buffer, stack_id id);
void stack_set_free_buffer(struct set_stack_buffer *buffer);

/* The weight of the stacks that pass through the function. */
static inline double stack_set_weight(const struct stack_set *set, function_id function) {
    const struct function_total *total = &set->totals[function];
    return total->serial == set->serial ? total->weight : 0;
}

/* Whether `a` is a better example than `b`, which may be NULL: complete before truncated, then heavier, then by name.
 */
bool stack_set_prefers(struct frames *frames, const struct weighted_stack *a, const struct weighted_stack *b);
