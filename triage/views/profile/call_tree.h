/* The call tree of a list of stacks, limited to its most important nodes. A node is a path of functions from the root.
 *
 * A large profile has millions of nodes, and a picture shows a few thousand. So the tree is built best first, and the
 * other nodes are never stored. Each node owns a contiguous range of the stacks: those that pass through it. Expanding
 * a node partitions its range by the next function, as in an MSD radix sort, which gives its children. They wait in a
 * priority queue, from which the best is taken next. A parent always outranks its children, so the result is exactly
 * the top `max_nodes` of the whole tree.
 *
 *     main;a;b 5          root 8 ─ main 8 ─ a 7 ─ b 5       With max_nodes = 3 and CALL_TREE_WIDEST, the nodes c and
 *     main;a;c 2                                            d are left out. The second stack then ends in a, and the
 *     main;d   1                                            third in main. */
#pragma once

#include "views/profile/merged_stacks.h"

enum call_tree_priority {
    CALL_TREE_WIDEST,       /* the nodes with the largest width */
    CALL_TREE_FIRST_STACKS, /* the nodes of the stacks that come first in the list */
};

struct call_tree_options {
    enum call_tree_priority priority;
    size_t max_nodes; /* not counting the root */
    size_t max_depth; /* deeper frames are ignored */
    bool inverted;    /* start each path at the leaf */
    bool count_omitted;
};

struct call_tree_node {
    function_id function; /* 0 for the root */
    uint32_t parent, depth;
    uint32_t first_stack; /* the lowest index of a stack that passes through it */
    double width;         /* the sum of its stacks' absolute values */
    int64_t value;        /* the sum of their values */
};

struct call_tree {
    VEC(struct call_tree_node)
    nodes;               /* in order of priority, so the root is first and a parent precedes its children */
    uint32_t *last_node; /* for each stack, the deepest node on its path that was kept */
    size_t omitted;      /* with `count_omitted`, how many nodes within `max_depth` were left out */
};

struct call_tree *call_tree_new(const struct pool *pool, const merged_stacks *stacks, struct call_tree_options options);
void call_tree_free(struct call_tree *tree);
DEFINE_AUTO(call_tree, call_tree_free)
