/* Weighted stacks as one tree of their own frames, with cut stacks grafted back on where their callers are known. */
#pragma once

#include "facts/stacks/callgraph.h"

struct weighted {
    stack_id stack;
    double weight;
};

typedef VEC(struct weighted) weighted_list;

/* Branches refer to each other by position. 0 is the trunk's foot, and stands for none as a child or sibling. */
struct branch {
    function_id function;
    uint32_t parent, child, sibling; /* children are linked heaviest first */
    double weight;                   /* with all below it */
    bool cut;                        /* it has no caller only because its stacks are cut */
};

struct branches {
    VEC(struct branch) all; /* a parent stands before its children */
    uint32_t *tips;         /* where each of the stacks ends; 0 if it has no own frame */
};

void branches_grow(struct branches *tree, const struct callgraph *graph, const weighted_list *stacks);
void branches_free(struct branches *tree);

static inline uint32_t branches_root(const struct branch *all, uint32_t at) {
    while (all[at].parent)
        at = all[at].parent;
    return at;
}
