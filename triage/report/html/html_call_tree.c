#include "report/html/html_call_tree.h"

#include <math.h>

#include "views/profile/call_tree.h"

struct ranked_stack {
    stack_id stack;
    uint32_t position; /* in order of first appearance */
    double weight;     /* its largest share of any profile's total, in any sample type */
};

typedef VEC(struct ranked_stack) ranked_stacks;

struct html_call_tree {
    struct html_data *data;
    struct call_tree *calls;
    VEC(uint32_t) pruned_parents; /* of the "(pruned)" nodes, which are numbered after those of `calls` */
    uint32_t *node_of_stack;      /* by stack id */
    size_t pruned_stacks;
};

/* `position_of_stack` has a position plus 1, or 0, for each stack id. */
static void weigh_stacks(const struct profile *profile, uint32_t *position_of_stack, ranked_stacks *all) {
    AUTO_FREE double *totals = xcalloc(profile->types.count, sizeof *totals);
    for (size_t type = 0; type < profile->types.count; type++)
        totals[type] = fmax(1, (double)profile_total(profile, type));
    for (size_t i = 0; i < profile->samples.count; i++) {
        stack_id stack = profile->samples.items[i].stack;
        if (!position_of_stack[stack]) {
            vec_push(all, (struct ranked_stack){stack, (uint32_t)all->count, 0});
            position_of_stack[stack] = (uint32_t)all->count;
        }
        struct ranked_stack *ranked = vec_at(all, position_of_stack[stack] - 1);
        for (size_t type = 0; type < profile->types.count; type++) {
            double share = fabs((double)profile_values(profile, i)[type]) / totals[type];
            ranked->weight = MAX(ranked->weight, share);
        }
    }
}

static int heaviest_first(const void *left, const void *right) {
    const struct ranked_stack *a = left;
    const struct ranked_stack *b = right;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return COMPARE(a->position, b->position);
}

/* Leaves out the stacks whose values are all 0. The caller frees the list. */
static ranked_stacks rank_stacks(const struct pool *pool, const profile_list *profiles) {
    AUTO_FREE uint32_t *position_of_stack = xcalloc(pool_stack_count(pool), sizeof *position_of_stack);
    ranked_stacks all = {0};
    vec_each(profile, profiles)
        weigh_stacks(*profile, position_of_stack, &all);
    vec_sort(&all, heaviest_first);
    while (all.count && vec_last(&all)->weight == 0)
        all.count--;
    return all;
}

struct html_call_tree *html_call_tree_new(struct html_data *data, const profile_list *profiles, size_t max_nodes) {
    const struct pool *pool = data->facts->pool;
    AUTO_FREE ranked_stacks ranked = rank_stacks(pool, profiles);
    AUTO_FREE merged_stacks stacks = {0};
    vec_each(one, &ranked)
        vec_push(&stacks, (struct merged_stack){.stack = pool_stack(pool, one->stack), .value = 1});

    struct html_call_tree *tree = xcalloc(1, sizeof *tree);
    struct call_tree_options options = {
        .priority = CALL_TREE_FIRST_STACKS, .max_nodes = max_nodes, .max_depth = SIZE_MAX};
    tree->data = data;
    tree->calls = call_tree_new(pool, &stacks, options);
    tree->node_of_stack = xcalloc(pool_stack_count(pool), sizeof *tree->node_of_stack);

    AUTO_FREE uint32_t *pruned_child = xcalloc(tree->calls->nodes.count, sizeof *pruned_child);
    for (size_t i = 0; i < stacks.count; i++) {
        uint32_t node = tree->calls->last_node[i];
        if (tree->calls->nodes.items[node].depth < stacks.items[i].stack.depth) {
            if (!pruned_child[node]) {
                pruned_child[node] = (uint32_t)(tree->calls->nodes.count + tree->pruned_parents.count);
                vec_push(&tree->pruned_parents, node);
            }
            node = pruned_child[node];
            tree->pruned_stacks++;
        }
        tree->node_of_stack[ranked.items[i].stack] = node;
    }
    return tree;
}

void html_call_tree_free(struct html_call_tree *tree) {
    call_tree_free(tree->calls);
    vec_free(&tree->pruned_parents);
    free(tree->node_of_stack);
    free(tree);
}

uint32_t html_call_tree_node(const struct html_call_tree *tree, stack_id stack) {
    return tree->node_of_stack[stack];
}

/* The root is implied. Each other node is written as its function and the distance back to its parent. */
void html_call_tree_add(const struct html_call_tree *tree, cJSON *profile) {
    AUTO_BUFFER steps = {0};
    AUTO_BUFFER functions = {0};
    uint32_t id = 1;
    for (; id < tree->calls->nodes.count; id++) {
        const struct call_tree_node *node = &tree->calls->nodes.items[id];
        html_data_push(&steps, id - node->parent);
        html_data_push(&functions, html_data_function(tree->data, node->function));
    }
    vec_each(parent, &tree->pruned_parents) {
        html_data_push(&steps, id - *parent);
        html_data_push(&functions, html_data_pruned(tree->data));
        id++;
    }
    html_data_finish_list(profile, "steps", &steps);
    html_data_finish_list(profile, "functions", &functions);
    cJSON_AddNumberToObject(profile, "pruned", (double)tree->pruned_stacks);
}
