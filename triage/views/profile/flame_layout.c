/* The tree is walked depth first, which keeps the stacks in hand in the cache, and only its widest frames are kept.
 * A narrow frame with one stack above it stands for the rest of that stack, which is counted but never built. */
#include "views/profile/flame_layout.h"

#include <math.h>

#include "base/fixed_limits.h"
#include "base/pair_interner.h"
#include "views/profile/merged_stacks.h"

#define ENDED UINT32_MAX

/* A path on its way through the tree. */
struct strand {
    const frame_id *frame; /* the first */
    int64_t value;
    uint32_t path, depth;
};

/* A frame, with the strands that pass through it, which lie together and in their paths' order. */
struct twig {
    struct flame_frame frame;
    uint32_t start, count;
    uint32_t first; /* of its paths */
    uint32_t parents_first;
};
typedef VEC(struct twig) twig_list;

struct grower {
    ptrdiff_t step; /* from a strand's frame to its next */
    struct strand *strands, *spare;
    function_id *functions; /* by frame */
    uint32_t *places;       /* scratch, by strand */
    uint32_t *child_of;     /* by function: its place in `waiting`, from 1 */
    twig_list waiting;
    twig_list kept; /* a heap, narrowest first */
    size_t most, left_out;
};

static void add_strand(struct twig *twig, const struct strand *strand) {
    twig->count++;
    twig->frame.width += fabs((double)strand->value);
    twig->frame.value = wrapping_add(twig->frame.value, strand->value);
}

static uint32_t find_child(struct grower *grower, const struct twig *twig, function_id function, uint32_t path) {
    if (!grower->child_of[function]) {
        vec_push(&grower->waiting, (struct twig){.frame = {.function = function, .depth = twig->frame.depth + 1},
                                                 .first = path,
                                                 .parents_first = twig->first});
        grower->child_of[function] = (uint32_t)grower->waiting.count;
    }
    return grower->child_of[function] - 1;
}

/* Deals the twig's strands out to its children, which then wait. */
static void split(struct grower *grower, struct twig twig) {
    struct strand *strands = grower->strands + twig.start;
    uint32_t *places = grower->places, others = 0;
    for (uint32_t i = 0; i < twig.count; i++) {
        bool goes_on = strands[i].depth > twig.frame.depth;
        places[i] = goes_on ? grower->functions[strands[i].frame[twig.frame.depth * grower->step]] : ENDED;
        others |= places[i] ^ places[0];
    }
    size_t older = grower->waiting.count;
    if (twig.count && !others && places[0] != ENDED) {
        twig.frame.function = places[0];
        twig.frame.depth++;
        twig.parents_first = twig.first;
        vec_push(&grower->waiting, twig);
        return;
    }
    for (uint32_t i = 0; i < twig.count; i++) {
        if (places[i] == ENDED)
            continue;
        places[i] = find_child(grower, &twig, places[i], strands[i].path);
        add_strand(&grower->waiting.items[places[i]], &strands[i]);
    }
    struct twig *twigs = grower->waiting.items;
    for (size_t i = older, end = twig.start; i < grower->waiting.count; i++) {
        grower->child_of[twigs[i].frame.function] = 0;
        twigs[i].start = (uint32_t)(end += twigs[i].count);
    }
    memcpy(grower->spare, strands, twig.count * sizeof *strands);
    for (uint32_t i = twig.count; i-- > 0;)
        if (places[i] != ENDED)
            grower->strands[--twigs[places[i]].start] = grower->spare[i];
}

/* A frame always goes before its children. */
static bool goes_before(const struct twig *a, const struct twig *b) {
    if (a->frame.width != b->frame.width)
        return a->frame.width > b->frame.width;
    return a->frame.depth != b->frame.depth ? a->frame.depth < b->frame.depth : a->first < b->first;
}

static void keep_one_more(twig_list *heap, struct twig twig) {
    size_t at = heap->count;
    vec_push(heap, twig);
    for (; at > 0 && goes_before(&heap->items[(at - 1) / 2], &twig); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = twig;
}

static void replace_narrowest(twig_list *heap, struct twig twig) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && goes_before(&heap->items[child], &heap->items[child + 1]);
        if (!goes_before(&twig, &heap->items[child]))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = twig;
}

static void visit(struct grower *grower, struct twig twig) {
    bool is_full = grower->kept.count > grower->most;
    bool is_kept = !is_full || goes_before(&twig, &grower->kept.items[0]);
    if (is_kept)
        (is_full ? replace_narrowest : keep_one_more)(&grower->kept, twig);
    grower->left_out += is_full;
    if (!is_kept && twig.count == 1)
        grower->left_out += grower->strands[twig.start].depth - twig.frame.depth;
    else
        split(grower, twig);
}

static int by_depth_and_name(const void *left, const void *right, void *pool) {
    const struct twig *a = left;
    const struct twig *b = right;
    if (a->frame.depth != b->frame.depth)
        return COMPARE(a->frame.depth, b->frame.depth);
    if (a->parents_first != b->parents_first)
        return COMPARE(a->parents_first, b->parents_first);
    return strcmp(pool_function(pool, a->frame.function), pool_function(pool, b->frame.function));
}

/* Siblings stand together, after their parent, so each starts where the one before it ends. */
static void lay_out(struct flame_layout *tree, const twig_list *twigs) {
    AUTO(pair_interner) positions = pair_interner_new();
    vec_each(twig, twigs) {
        struct flame_frame frame = twig->frame;
        pair_interner_add(positions, frame.depth, twig->first);
        if (frame.depth) {
            frame.parent = pair_interner_find(positions, frame.depth - 1, twig->parents_first);
            const struct flame_frame *before = vec_last(&tree->frames);
            bool follows = before->depth == frame.depth && before->parent == frame.parent;
            frame.start = follows ? before->start + before->width : tree->frames.items[frame.parent].start;
        }
        tree->depth = frame.depth;
        vec_push(&tree->frames, frame);
    }
}

static void add_path(struct grower *grower, struct twig *whole, struct stack stack, int64_t value) {
    struct strand *strand = &grower->strands[whole->count];
    *strand = (struct strand){stack.frames + (grower->step < 0 && stack.depth ? stack.depth - 1 : 0), value,
                              whole->count, (uint32_t)MIN(stack.depth, MAX_FLAME_DEPTH)};
    add_strand(whole, strand);
    grower->left_out += stack.depth - strand->depth;
}

/* Samples of one path need to be joined first only where they may cancel out, or are cut. */
static struct twig add_paths(struct grower *grower, const struct profile *profile, size_t sample_type) {
    struct twig whole = {0};
    bool has_negative = false;
    for (size_t i = 0; i < profile->samples.count; i++) {
        int64_t value = profile_values(profile, i)[sample_type];
        has_negative |= value < 0;
        if (value)
            add_path(grower, &whole, pool_stack(profile->pool, profile->samples.items[i].stack), value);
    }
    if (!has_negative && !grower->left_out)
        return whole;
    AUTO_FREE merged_stacks paths = merged_stacks_of(profile, sample_type, 0);
    whole = (struct twig){0};
    grower->left_out = 0;
    vec_each(path, &paths)
        add_path(grower, &whole, path->stack, path->value);
    return whole;
}

struct flame_layout flame_layout_of(const struct profile *profile, size_t sample_type, bool inverted, size_t most) {
    AUTO(arena) arena = arena_new();
    struct grower grower = {.step = inverted ? 1 : -1,
                            .strands = arena_array(arena, struct strand, profile->samples.count),
                            .spare = arena_array(arena, struct strand, profile->samples.count),
                            .functions = arena_array(arena, function_id, pool_frame_count(profile->pool)),
                            .places = arena_array(arena, uint32_t, profile->samples.count),
                            .child_of = arena_array(arena, uint32_t, pool_function_count(profile->pool)),
                            .most = most};
    for (frame_id id = 0; id < pool_frame_count(profile->pool); id++)
        grower.functions[id] = pool_frame(profile->pool, id)->function;
    visit(&grower, add_paths(&grower, profile, sample_type));
    while (grower.waiting.count)
        visit(&grower, grower.waiting.items[--grower.waiting.count]);

    struct flame_layout tree = {.omitted = grower.left_out};
    qsort_r(grower.kept.items, grower.kept.count, sizeof(struct twig), by_depth_and_name, profile->pool);
    lay_out(&tree, &grower.kept);
    vec_free(&grower.waiting);
    vec_free(&grower.kept);
    return tree;
}
