#include "views/profile/flame_layout.h"

#include "base/fixed_limits.h"
#include "views/profile/call_tree.h"

struct flame_sort_key {
    uint32_t node, depth;
    uint32_t parent_key; /* differs between the parents at one depth */
    const char *name;
};

static int compare_keys(const void *left, const void *right) {
    const struct flame_sort_key *a = left;
    const struct flame_sort_key *b = right;
    if (a->depth != b->depth)
        return COMPARE(a->depth, b->depth);
    if (a->parent_key != b->parent_key)
        return COMPARE(a->parent_key, b->parent_key);
    return strcmp(a->name, b->name);
}

/* The first child starts where its parent does, and each other one where its previous sibling ends. */
static void place_frames(struct flame_layout *layout, const struct pool *pool, const struct call_tree *tree) {
    AUTO_VEC(struct flame_sort_key) order = {0};
    for (uint32_t id = 0; id < tree->nodes.count; id++) {
        const struct call_tree_node *node = &tree->nodes.items[id];
        vec_push(&order, (struct flame_sort_key){id, node->depth, tree->nodes.items[node->parent].first_stack,
                                                 pool_function(pool, node->function)});
    }
    vec_sort(&order, compare_keys);

    AUTO_FREE uint32_t *frame_of_node = xcalloc(tree->nodes.count, sizeof *frame_of_node);
    vec_each(key, &order) {
        const struct call_tree_node *node = &tree->nodes.items[key->node];
        struct flame_frame frame = {.function = node->function,
                                    .parent = frame_of_node[node->parent],
                                    .depth = node->depth,
                                    .width = node->width,
                                    .value = node->value};
        if (layout->frames.count) {
            const struct flame_frame *previous = vec_last(&layout->frames);
            if (previous->depth == frame.depth && previous->parent == frame.parent)
                frame.start = previous->start + previous->width;
            else
                frame.start = layout->frames.items[frame.parent].start;
        }
        frame_of_node[key->node] = (uint32_t)layout->frames.count;
        layout->depth = frame.depth;
        vec_push(&layout->frames, frame);
    }
}

static size_t count_too_deep(const merged_stacks *stacks) {
    size_t count = 0;
    vec_each(merged, stacks)
        if (merged->stack.depth > MAX_FLAME_DEPTH)
            count += merged->stack.depth - MAX_FLAME_DEPTH;
    return count;
}

struct flame_layout flame_layout_of(const struct profile *profile, size_t sample_type, bool inverted,
                                    size_t max_frames) {
    AUTO_FREE merged_stacks stacks = merged_stacks_for_sums(profile, sample_type);
    /* The frames that are too deep must be counted once for each distinct stack. */
    if (count_too_deep(&stacks)) {
        vec_free(&stacks);
        stacks = merged_stacks_of(profile, sample_type, 0);
    }
    struct call_tree_options options = {.priority = CALL_TREE_WIDEST,
                                        .max_nodes = max_frames,
                                        .max_depth = MAX_FLAME_DEPTH,
                                        .inverted = inverted,
                                        .count_omitted = true};
    AUTO(call_tree) tree = call_tree_new(profile->pool, &stacks, options);
    struct flame_layout layout = {.omitted = tree->omitted + count_too_deep(&stacks)};
    place_frames(&layout, profile->pool, tree);
    return layout;
}
