/* Chooses the function to name for a set of weighted stacks.
 *
 * Every application frame of a stack is a candidate. Each has the same named features, such as "a router called it",
 * "it passes nearly all of its time to one callee" or "many functions call it", measured from the call graph and from
 * the weights of the set. Its score is the sum of feature times weight, and the highest score wins. The weights are in
 * rules/weights.yaml, a set for each purpose. For example, under `operation`:
 *
 *     serve → logRequests.func1 → (*Router).dispatch → search → (*Index).scan
 *             wrapper -3          routes -2            routed +3  in_handler -1
 *
 * To divide CPU among operations, each stack goes to its own best frame. To blame a site, the candidates are the frames
 * of its heaviest stack, and `coverage` favours those that the other stacks pass through too.
 *
 * The result does not depend on the order of the stacks: ties go to the outer frame, and between stacks by name. */
#pragma once

#include "facts/stacks/callgraph.h"

struct weighted_stack {
    stack_id stack;
    double weight;
};

typedef VEC(struct weighted_stack) weighted_stacks;

struct attribution_choice {
    function_id function;  /* 0 if the stack has no application frame */
    function_id runner_up; /* the second best, if it is close; or 0 */
    function_id root;      /* where its goroutine or thread starts; or 0 */
    bool dispatched;       /* a router, a framework or a role shows that it is a handler or a job, or is inside one */
};

struct attribution;

/* It lives in `arena`. */
struct attribution *attribution_new(struct arena *arena, const struct callgraph *graph);

/* Makes `stacks` the set that the next calls are about. With `restore`, a truncated stack is first given the callers
 * that the others show most often. */
void attribution_begin(struct attribution *attribution, const weighted_stacks *stacks, bool restore);

struct attribution_choice attribution_choose(struct attribution *attribution, enum attribution_purpose purpose,
                                             stack_id id);

/* Appends the best two candidates of that choice, each with its score and what the features added to it. */
void attribution_explain(struct attribution *attribution, enum attribution_purpose purpose, stack_id id,
                         struct buffer *out);

/* The weight of the set's stacks that pass through the function. */
double attribution_weight(const struct attribution *attribution, function_id function);

/* The stack that stands for the set: it follows the most weight from the root down. 0 if the set is empty. */
stack_id attribution_typical_stack(struct attribution *attribution, const weighted_stacks *stacks);

/* Whether `a` stands for its kind better than `b`, which may be NULL: it is whole, heavier, or else first by name. */
bool attribution_prefers(struct frames *frames, const struct weighted_stack *a, const struct weighted_stack *b);
