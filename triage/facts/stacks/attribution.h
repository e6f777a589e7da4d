/* Chooses the function to blame for a set of weighted stacks, with a linear scoring model.
 *
 * Every application frame of a stack is a candidate. Its features, such as "a router called it", "it passes nearly all
 * of its time to one callee" or "many functions call it", are measured from the call graph and from the weights of the
 * set. Its score is the sum of each feature times its weight, and the highest score wins. rules/weights.yaml has the
 * weights for each purpose. For example, for `operation`:
 *
 *     serve → logRequests.func1 → (*Router).dispatch → search → (*Index).scan
 *             wrapper -3          routes -2            routed +3  in_handler -1
 *
 * To divide CPU time among operations, each stack is assigned to its own best frame. To blame a site, the candidates
 * are the frames of its typical stack, and the feature `coverage` favours those that its other stacks share.
 *
 * The result does not depend on the order of the stacks: a tie between frames goes to the outer one, and a tie between
 * stacks is broken by name. */
#pragma once

#include "facts/stacks/stack_set.h"

struct attribution_choice {
    function_id function;  /* 0 if the stack has no application frame */
    function_id runner_up; /* the second best, if it is close, or 0 */
    function_id root;      /* where its goroutine or thread starts, or 0 */
    bool dispatched;       /* it is a handler or a job, or is inside one, as a router, framework or role shows */
};

struct attribution;

/* The result is allocated in `arena`. It works on whichever stacks are loaded into `set`. */
struct attribution *attribution_new(struct arena *arena, const struct stack_set *set);

/* Chooses among the frames of one of the set's stacks. */
struct attribution_choice attribution_choose(struct attribution *attribution, enum attribution_purpose purpose,
                                             stack_id id);

/* Fills `choices` with the choice for each of `stacks`, which are among the set's. */
void attribution_choose_all(struct attribution *attribution, enum attribution_purpose purpose,
                            const weighted_stacks *stacks, struct attribution_choice *choices);

/* Appends the two best candidates for that choice, with their scores and each feature's contribution. */
void attribution_explain(struct attribution *attribution, enum attribution_purpose purpose, stack_id id,
                         struct buffer *out);
