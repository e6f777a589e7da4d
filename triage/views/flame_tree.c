/* The tree grows from its widest frames down, so the many that are left out are counted but never built. */
#include "views/flame_tree.h"

#include <math.h>

#include "base/limits.h"
#include "views/paths.h"

#define NO_PATH UINT32_MAX

/* A frame, with the paths that pass through it as a list in their order. */
struct twig {
    struct flame_frame frame;
    uint32_t first, last;
    uint32_t id, parents_first;
    const char *name;
};
typedef VEC(struct twig) twig_list;

struct grower {
    const struct pool *pool;
    const struct path *paths;
    bool inverted;
    uint32_t *next;     /* by path */
    uint32_t *child_of; /* by function: its place in `children`, from 1 */
    twig_list children;
    twig_list waiting; /* a heap, widest first */
};

static size_t depth_of(const struct path *path) {
    return MIN(path->stack.depth, LIMIT_FLAME_DEPTH);
}

static void add_path(struct grower *grower, struct twig *twig, uint32_t path) {
    *(twig->first == NO_PATH ? &twig->first : &grower->next[twig->last]) = path;
    grower->next[path] = NO_PATH;
    twig->last = path;
    twig->frame.width += fabs((double)grower->paths[path].value);
    twig->frame.value = profile_sum(twig->frame.value, grower->paths[path].value);
}

/* Deals the twig's paths out to `children`. */
static void split(struct grower *grower, struct twig twig) {
    grower->children.count = 0;
    for (uint32_t path = twig.first, next; path != NO_PATH; path = next) {
        next = grower->next[path];
        struct stack stack = grower->paths[path].stack;
        if (twig.frame.depth >= depth_of(&grower->paths[path]))
            continue;
        size_t at = grower->inverted ? twig.frame.depth : stack.depth - 1 - twig.frame.depth;
        function_id function = pool_frame(grower->pool, stack.frames[at])->function;
        if (!grower->child_of[function]) {
            vec_push(&grower->children, (struct twig){.frame = {function, twig.id, twig.frame.depth + 1, 0, 0, 0},
                                                      .first = NO_PATH,
                                                      .parents_first = twig.first});
            grower->child_of[function] = (uint32_t)grower->children.count;
        }
        add_path(grower, vec_at(&grower->children, grower->child_of[function] - 1), path);
    }
    vec_each(child, &grower->children)
        grower->child_of[child->frame.function] = 0;
}

static bool goes_before(const struct twig *a, const struct twig *b) {
    if (a->frame.width != b->frame.width)
        return a->frame.width > b->frame.width;
    return a->frame.depth != b->frame.depth ? a->frame.depth < b->frame.depth : a->first < b->first;
}

static void put_waiting(twig_list *heap, struct twig twig) {
    size_t at = heap->count;
    vec_push(heap, twig);
    for (; at > 0 && goes_before(&twig, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = twig;
}

static struct twig take_widest(twig_list *heap) {
    struct twig widest = heap->items[0];
    struct twig last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && goes_before(&heap->items[child + 1], &heap->items[child]);
        if (!goes_before(&heap->items[child], &last))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return widest;
}

/* The frames that still wait, with all below them. */
static size_t count_rest(struct grower *grower) {
    size_t count = 0;
    while (grower->waiting.count) {
        struct twig twig = grower->waiting.items[--grower->waiting.count];
        count++;
        if (twig.first == twig.last) {
            count += depth_of(&grower->paths[twig.first]) - twig.frame.depth;
            continue;
        }
        split(grower, twig);
        vec_each(child, &grower->children)
            vec_push(&grower->waiting, *child);
    }
    return count;
}

static int by_depth_and_name(const void *left, const void *right) {
    const struct twig *a = left;
    const struct twig *b = right;
    if (a->frame.depth != b->frame.depth)
        return COMPARE(a->frame.depth, b->frame.depth);
    return a->parents_first != b->parents_first ? COMPARE(a->parents_first, b->parents_first)
                                                : strcmp(a->name, b->name);
}

/* Siblings stand together, after their parent, so each starts where the one before it ends. */
static void lay_out(struct flame_tree *tree, const twig_list *twigs, uint32_t *positions) {
    vec_each(twig, twigs) {
        struct flame_frame frame = twig->frame;
        frame.parent = positions[frame.parent];
        if (frame.depth) {
            const struct flame_frame *before = vec_last(&tree->frames);
            bool follows = before->depth == frame.depth && before->parent == frame.parent;
            frame.start = follows ? before->start + before->width : tree->frames.items[frame.parent].start;
        }
        positions[twig->id] = (uint32_t)tree->frames.count;
        tree->depth = frame.depth;
        vec_push(&tree->frames, frame);
    }
}

struct flame_tree flame_tree_grow(const struct profile *profile, size_t sample_type, bool inverted, size_t most) {
    AUTO_FREE path_list paths = paths_of(profile, sample_type, 0);
    AUTO_FREE uint32_t *next = xcalloc(paths.count, sizeof *next);
    AUTO_FREE uint32_t *child_of = xcalloc(pool_function_count(profile->pool), sizeof *child_of);
    struct grower grower = {profile->pool, paths.items, inverted, next, child_of, {0}, {0}};
    struct flame_tree tree = {0};
    struct twig whole = {.first = NO_PATH};
    for (uint32_t path = 0; path < paths.count; path++) {
        add_path(&grower, &whole, path);
        tree.left_out += paths.items[path].stack.depth - depth_of(&paths.items[path]);
    }
    AUTO_FREE twig_list kept = {0};
    for (put_waiting(&grower.waiting, whole); grower.waiting.count && kept.count <= most;) {
        struct twig twig = take_widest(&grower.waiting);
        twig.id = (uint32_t)kept.count;
        twig.name = pool_function(profile->pool, twig.frame.function);
        vec_push(&kept, twig);
        split(&grower, twig);
        vec_each(child, &grower.children)
            put_waiting(&grower.waiting, *child);
    }
    tree.left_out += count_rest(&grower);
    vec_free(&grower.children);
    vec_free(&grower.waiting);

    AUTO_FREE uint32_t *positions = xcalloc(kept.count, sizeof *positions);
    vec_sort(&kept, by_depth_and_name);
    lay_out(&tree, &kept, positions);
    return tree;
}
