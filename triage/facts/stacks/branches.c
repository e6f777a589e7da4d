#include "facts/stacks/branches.h"

#include "base/pairs.h"

enum { LONGEST_GRAFT = 128 };

struct best_caller {
    function_id caller;
    double weight;
};

struct grower {
    struct branches *tree;
    const struct callgraph *graph;
    struct code *code;
    const weighted_list *stacks;
    struct pairs *later_keys; /* of the children after a branch's first, which most branches lack */
    VEC(uint32_t) later;
    struct best_caller *callers; /* by function; only where some stack is cut */
};

static bool goes_before(struct code *code, function_id a, double a_weight, function_id b, double b_weight) {
    if (a_weight != b_weight)
        return a_weight > b_weight;
    return strcmp(code_function(code, a)->name, code_function(code, b)->name) < 0;
}

/* Only a function's outermost call on each stack counts, so that following callers leads out of a recursion. */
static void find_heaviest_callers(struct grower *grower) {
    size_t functions = pool_function_count(code_pool(grower->code));
    grower->callers = xcalloc(functions, sizeof *grower->callers);
    AUTO_FREE const struct weighted **seen_in = xcalloc(functions, sizeof *seen_in);
    AUTO(pairs) edge_keys = pairs_new();
    AUTO_VEC(double) edge_weights = {0};
    vec_each(stack, grower->stacks) {
        const struct trail *trail = code_trail(grower->code, stack->stack);
        for (size_t i = 0; i < trail->count; i++) {
            function_id edge[] = {i ? trail->steps[i - 1].function : trail->root, trail->steps[i].function};
            bool first = seen_in[edge[1]] != stack;
            seen_in[edge[1]] = stack;
            if (!first || !edge[0] || edge[0] == edge[1])
                continue;
            double weight = *vec_at(&edge_weights, pairs_add(edge_keys, edge[0], edge[1])) += stack->weight;
            struct best_caller *best = &grower->callers[edge[1]];
            if (goes_before(grower->code, edge[0], weight, best->caller, best->weight))
                *best = (struct best_caller){edge[0], weight};
        }
    }
}

static uint32_t extend(struct grower *grower, uint32_t parent, function_id function, double weight) {
    struct branch *all = grower->tree->all.items;
    uint32_t *place = &all[parent].child;
    if (*place && all[*place].function != function)
        place = vec_at(&grower->later, pairs_add(grower->later_keys, parent, function));
    uint32_t id = *place;
    if (id) {
        all[id].weight += weight;
        return id;
    }
    id = *place = (uint32_t)grower->tree->all.count;
    vec_push(&grower->tree->all, (struct branch){.function = function, .parent = parent, .weight = weight});
    return id;
}

static function_id likeliest_caller(const struct grower *grower, function_id function) {
    const struct caller_facts *about = callgraph_about(grower->graph, function);
    return grower->callers[function].caller ? grower->callers[function].caller
           : about->callers == 1            ? about->caller
                                            : 0;
}

/* Grows the callers that a cut stack has lost, and returns the last. */
static uint32_t graft(struct grower *grower, function_id outermost, double weight) {
    if (!grower->callers)
        find_heaviest_callers(grower);
    function_id chain[LONGEST_GRAFT] = {outermost};
    size_t length = 1;
    for (function_id caller; length < LONGEST_GRAFT && (caller = likeliest_caller(grower, chain[length - 1]));) {
        size_t repeat = 0;
        while (repeat < length && chain[repeat] != caller)
            repeat++;
        if (repeat < length)
            break;
        chain[length++] = caller;
    }
    uint32_t at = 0;
    while (--length > 0)
        at = extend(grower, at, chain[length], weight);
    return at;
}

static uint32_t add_stack(struct grower *grower, const struct weighted *stack) {
    const struct trail *trail = code_trail(grower->code, stack->stack);
    if (trail->count == 0)
        return 0;
    uint32_t at = 0;
    if (trail->cut)
        at = graft(grower, trail->steps[0].function, stack->weight);
    else if (trail->root != trail->steps[0].function)
        at = extend(grower, 0, trail->root, stack->weight);
    for (size_t i = 0; i < trail->count; i++) {
        bool rootless = trail->cut && at == 0;
        at = extend(grower, at, trail->steps[i].function, stack->weight);
        grower->tree->all.items[at].cut |= rootless;
    }
    return at;
}

static int lightest_first(const void *left, const void *right, void *context) {
    const struct grower *grower = context;
    const struct branch *a = &grower->tree->all.items[*(const uint32_t *)left];
    const struct branch *b = &grower->tree->all.items[*(const uint32_t *)right];
    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    return (int)goes_before(grower->code, a->function, a->weight, b->function, b->weight) -
           (int)goes_before(grower->code, b->function, b->weight, a->function, a->weight);
}

/* An only child is in its place already. */
static void link_children(struct grower *grower) {
    struct branch *all = grower->tree->all.items;
    for (size_t i = grower->later.count; i-- > 0;) {
        uint32_t first = all[all[grower->later.items[i]].parent].child;
        all[all[grower->later.items[i]].parent].child = 0;
        if (first)
            vec_push(&grower->later, first);
    }
    if (grower->later.count)
        qsort_r(grower->later.items, grower->later.count, sizeof *grower->later.items, lightest_first, grower);
    vec_each(child, &grower->later) {
        struct branch *parent = &all[all[*child].parent];
        all[*child].sibling = parent->child;
        parent->child = *child;
    }
}

void branches_grow(struct branches *tree, const struct callgraph *graph, const weighted_list *stacks) {
    AUTO(pairs) later_keys = pairs_new();
    struct grower grower = {
        .tree = tree, .graph = graph, .code = callgraph_code(graph), .stacks = stacks, .later_keys = later_keys};
    *tree = (struct branches){.tips = xcalloc(stacks->count, sizeof *tree->tips)};
    vec_push(&tree->all, (struct branch){0});
    for (size_t i = 0; i < stacks->count; i++)
        tree->tips[i] = add_stack(&grower, &stacks->items[i]);
    link_children(&grower);
    free(grower.callers);
    vec_free(&grower.later);
}

void branches_free(struct branches *tree) {
    vec_free(&tree->all);
    free(tree->tips);
}
