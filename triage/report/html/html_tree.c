#include "report/html/html_tree.h"

#include <math.h>

struct html_tree_branch {
    uint32_t parent;
    function_id function;
};

/* Stands for the frames that were left out. No pool has so many functions. */
#define PRUNED UINT32_MAX

struct ranked_stack {
    double weight; /* its largest share of any profile's total, in any sample type */
    stack_id stack;
    uint32_t arrival;
};

struct html_tree {
    struct html_data *data;
    struct interner *stacks, *branches; /* a branch's id is its node's, less one */
    uint32_t *ends;                     /* a node for each of `stacks` */
    size_t pruned;
};

typedef VEC(struct ranked_stack) weighed_list;

static void weigh(struct html_tree *tree, const struct profile *profile, weighed_list *all) {
    AUTO_FREE double *totals = xcalloc(profile->types.count, sizeof *totals);
    for (size_t type = 0; type < profile->types.count; type++)
        totals[type] = fmax(1, (double)profile_total(profile, type));
    for (size_t i = 0; i < profile->samples.count; i++) {
        stack_id stack = profile->samples.items[i].stack;
        uint32_t id = interner_add(tree->stacks, KEY_OF(stack));
        struct ranked_stack *one = vec_at(all, id);
        *one = (struct ranked_stack){one->weight, stack, id};
        for (size_t type = 0; type < profile->types.count; type++)
            one->weight = fmax(one->weight, fabs((double)profile_values(profile, i)[type]) / totals[type]);
    }
}

static int heaviest_first(const void *left, const void *right) {
    const struct ranked_stack *a = left;
    const struct ranked_stack *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->arrival, b->arrival);
}

static uint32_t plant(struct html_tree *tree, stack_id id, size_t limit) {
    const struct pool *pool = tree->data->facts->pool;
    struct stack stack = pool_stack(pool, id);
    uint32_t node = 0;
    for (size_t i = stack.depth; i-- > 0;) {
        struct html_tree_branch branch = {node, pool_frame(pool, stack.frames[i])->function};
        if (interner_count(tree->branches) >= limit &&
            interner_find(tree->branches, KEY_OF(branch)) == INTERNER_NOT_FOUND) {
            branch.function = PRUNED;
            tree->pruned++;
            return interner_add(tree->branches, KEY_OF(branch)) + 1;
        }
        node = interner_add(tree->branches, KEY_OF(branch)) + 1;
    }
    return node;
}

struct html_tree *html_tree_new(struct html_data *data, const profile_list *profiles, size_t limit) {
    struct html_tree *tree = xcalloc(1, sizeof *tree);
    *tree = (struct html_tree){.data = data, .stacks = interner_new(), .branches = interner_new()};
    AUTO_FREE weighed_list all = {0};
    vec_each(profile, profiles)
        weigh(tree, *profile, &all);
    vec_sort(&all, heaviest_first);
    tree->ends = xcalloc(all.count, sizeof *tree->ends);
    vec_each(one, &all)
        tree->ends[one->arrival] = one->weight > 0 ? plant(tree, one->stack, limit) : 0;
    return tree;
}

void html_tree_free(struct html_tree *tree) {
    interner_free(tree->stacks);
    interner_free(tree->branches);
    free(tree->ends);
    free(tree);
}

uint32_t html_tree_node(const struct html_tree *tree, stack_id stack) {
    return tree->ends[interner_find(tree->stacks, KEY_OF(stack))];
}

void html_tree_add(const struct html_tree *tree, cJSON *profile) {
    AUTO_BUFFER steps = {0};
    AUTO_BUFFER functions = {0};
    for (uint32_t id = 0; id < interner_count(tree->branches); id++) {
        const struct html_tree_branch *branch = (const void *)interner_key(tree->branches, id).data;
        html_data_push(&steps, id + 1 - branch->parent);
        html_data_push(&functions, branch->function == PRUNED ? html_data_pruned(tree->data)
                                                              : html_data_function(tree->data, branch->function));
    }
    html_data_finish_list(profile, "steps", &steps);
    html_data_finish_list(profile, "functions", &functions);
    cJSON_AddNumberToObject(profile, "pruned", (double)tree->pruned);
}
