#include "views/profile/call_tree.h"

#include <math.h>

/* In place of a function or a child, for a stack that has no more frames. */
#define STACK_ENDED UINT32_MAX

struct tree_stack {
    const frame_id *first_frame;
    int64_t value;
    uint32_t index; /* in the caller's list */
    uint32_t depth;
};

/* A node that has not been expanded. Its stacks are `count` from `start`, in the order of their indexes. */
struct pending_node {
    struct call_tree_node node;
    uint32_t start, count;
};

typedef VEC(struct pending_node) pending_nodes;

struct tree_builder {
    struct call_tree_options options;
    ptrdiff_t step;         /* from one frame of a path to the next */
    function_id *functions; /* by frame id */
    struct tree_stack *stacks;
    pending_nodes queue; /* a binary heap, with the best node first */

    /* Scratch space for expand. */
    struct tree_stack *stacks_copy;
    uint32_t *next_of_stack;     /* a function, and then the index of its child */
    uint32_t *child_of_function; /* an index plus 1, or 0 */
};

static void add_stack(struct pending_node *pending, const struct tree_stack *stack) {
    pending->count++;
    pending->node.width += fabs((double)stack->value);
    pending->node.value = wrapping_add(pending->node.value, stack->value);
}

/* Fills in `next_of_stack` with functions. Returns true if they are all the same. */
static bool find_next_functions(struct tree_builder *builder, const struct pending_node *parent) {
    const struct tree_stack *stacks = builder->stacks + parent->start;
    uint32_t *next = builder->next_of_stack;
    uint32_t depth = parent->node.depth;
    bool all_same = true;
    for (uint32_t i = 0; i < parent->count; i++) {
        next[i] = STACK_ENDED;
        if (stacks[i].depth > depth)
            next[i] = builder->functions[stacks[i].first_frame[depth * builder->step]];
        if (next[i] != next[0])
            all_same = false;
    }
    return all_same;
}

/* Appends the children of `parent` to `children`, and gives each its part of the parent's range by a counting sort. */
static void expand(struct tree_builder *builder, struct pending_node parent, pending_nodes *children) {
    struct tree_stack *stacks = builder->stacks + parent.start;
    uint32_t *next = builder->next_of_stack;
    if (parent.count == 0)
        return;
    if (find_next_functions(builder, &parent)) {
        if (next[0] == STACK_ENDED)
            return;
        struct pending_node only_child = parent;
        only_child.node.function = next[0];
        only_child.node.depth++;
        vec_push(children, only_child);
        return;
    }

    size_t first_child = children->count;
    for (uint32_t i = 0; i < parent.count; i++) {
        if (next[i] == STACK_ENDED)
            continue;
        uint32_t *child = &builder->child_of_function[next[i]];
        if (!*child) {
            struct call_tree_node node = {
                .function = next[i], .depth = parent.node.depth + 1, .first_stack = stacks[i].index};
            vec_push(children, (struct pending_node){.node = node});
            *child = (uint32_t)children->count;
        }
        next[i] = *child - 1;
        add_stack(&children->items[next[i]], &stacks[i]);
    }

    /* Each child's `start` is first set to the end of its range, and moves down as the range is filled. */
    uint32_t end = parent.start;
    for (size_t i = first_child; i < children->count; i++) {
        struct pending_node *child = &children->items[i];
        builder->child_of_function[child->node.function] = 0;
        end += child->count;
        child->start = end;
    }
    memcpy(builder->stacks_copy, stacks, parent.count * sizeof *stacks);
    for (uint32_t i = parent.count; i-- > 0;) {
        if (next[i] == STACK_ENDED)
            continue;
        struct pending_node *child = &children->items[next[i]];
        child->start--;
        builder->stacks[child->start] = builder->stacks_copy[i];
    }
}

static bool outranks(const struct tree_builder *builder, const struct pending_node *left,
                     const struct pending_node *right) {
    const struct call_tree_node *a = &left->node;
    const struct call_tree_node *b = &right->node;
    if (builder->options.priority == CALL_TREE_WIDEST) {
        if (a->width != b->width)
            return a->width > b->width;
        if (a->depth != b->depth)
            return a->depth < b->depth;
    }
    /* No two nodes in the queue share a stack. */
    return a->first_stack < b->first_stack;
}

static void queue_push(struct tree_builder *builder, struct pending_node pending) {
    pending_nodes *heap = &builder->queue;
    size_t at = heap->count;
    vec_push(heap, pending);
    while (at > 0 && outranks(builder, &pending, &heap->items[(at - 1) / 2])) {
        heap->items[at] = heap->items[(at - 1) / 2];
        at = (at - 1) / 2;
    }
    heap->items[at] = pending;
}

static struct pending_node queue_pop(struct tree_builder *builder) {
    pending_nodes *heap = &builder->queue;
    struct pending_node best = heap->items[0];
    struct pending_node last = *vec_last(heap);
    heap->count--;
    size_t at = 0;
    for (size_t child = 1; child < heap->count; child = 2 * at + 1) {
        if (child + 1 < heap->count && outranks(builder, &heap->items[child + 1], &heap->items[child]))
            child++;
        if (!outranks(builder, &heap->items[child], &last))
            break;
        heap->items[at] = heap->items[child];
        at = child;
    }
    heap->items[at] = last;
    return best;
}

/* Queues the children, and takes the best node from the queue. Most nodes have one child, which is often that node. */
static struct pending_node next_best(struct tree_builder *builder, const pending_nodes *children) {
    const pending_nodes *queue = &builder->queue;
    if (children->count == 1 && (queue->count == 0 || outranks(builder, children->items, queue->items)))
        return children->items[0];
    vec_each(child, children)
        queue_push(builder, *child);
    return queue_pop(builder);
}

/* Leaves in the queue the children that were not kept. */
static void keep_best_nodes(struct tree_builder *builder, struct call_tree *tree) {
    AUTO_FREE pending_nodes children = {0};
    while (builder->queue.count + children.count && tree->nodes.count <= builder->options.max_nodes) {
        struct pending_node best = next_best(builder, &children);
        uint32_t id = (uint32_t)tree->nodes.count;
        vec_push(&tree->nodes, best.node);
        for (uint32_t i = best.start; i < best.start + best.count; i++)
            tree->last_node[builder->stacks[i].index] = id;
        children.count = 0;
        expand(builder, best, &children);
        vec_each(child, &children)
            child->node.parent = id;
    }
    vec_each(child, &children)
        queue_push(builder, *child);
}

/* Counts the nodes in the queue and below it, depth first. A node with one stack needs no expanding. */
static size_t count_remaining_nodes(struct tree_builder *builder) {
    pending_nodes *remaining = &builder->queue;
    size_t count = 0;
    while (remaining->count) {
        struct pending_node pending = *vec_last(remaining);
        remaining->count--;
        count++;
        if (pending.count == 1)
            count += builder->stacks[pending.start].depth - pending.node.depth;
        else
            expand(builder, pending, remaining);
    }
    return count;
}

struct call_tree *call_tree_new(const struct pool *pool, const merged_stacks *stacks,
                                struct call_tree_options options) {
    AUTO(arena) arena = arena_new();
    struct tree_builder builder = {.options = options,
                                   .step = options.inverted ? 1 : -1,
                                   .functions = arena_array(arena, function_id, pool_frame_count(pool)),
                                   .stacks = arena_array(arena, struct tree_stack, stacks->count),
                                   .stacks_copy = arena_array(arena, struct tree_stack, stacks->count),
                                   .next_of_stack = arena_array(arena, uint32_t, stacks->count),
                                   .child_of_function = arena_array(arena, uint32_t, pool_function_count(pool))};
    for (frame_id id = 0; id < pool_frame_count(pool); id++)
        builder.functions[id] = pool_frame(pool, id)->function;

    struct pending_node root = {0};
    for (uint32_t i = 0; i < stacks->count; i++) {
        struct stack stack = stacks->items[i].stack;
        const frame_id *first_frame = stack.frames;
        if (!options.inverted && stack.depth)
            first_frame += stack.depth - 1;
        uint32_t depth = (uint32_t)MIN(stack.depth, options.max_depth);
        builder.stacks[i] = (struct tree_stack){first_frame, stacks->items[i].value, i, depth};
        add_stack(&root, &builder.stacks[i]);
    }
    queue_push(&builder, root);

    struct call_tree *tree = xcalloc(1, sizeof *tree);
    tree->last_node = xcalloc(stacks->count, sizeof *tree->last_node);
    keep_best_nodes(&builder, tree);
    if (options.count_omitted)
        tree->omitted = count_remaining_nodes(&builder);
    vec_free(&builder.queue);
    return tree;
}

void call_tree_free(struct call_tree *tree) {
    vec_free(&tree->nodes);
    free(tree->last_node);
    free(tree);
}
