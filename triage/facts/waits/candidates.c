#include "facts/waits/candidates.h"

#include "base/pairs.h"

struct stack_threads {
    const struct thread *oldest;
    double count;
};

typedef VEC(struct index_entry) index_entries;

struct candidates {
    struct frames *frames;
    const struct snapshot *snapshot;
    struct pairs *stack_ids;
    VEC(struct stack_threads) stacks;
    index_entries indexes[INDEX_COUNT];
    bool built[INDEX_COUNT];
};

struct candidates *candidates_new(struct frames *frames, const struct snapshot *snapshot) {
    struct candidates *candidates = xcalloc(1, sizeof *candidates);
    candidates->frames = frames;
    candidates->snapshot = snapshot;
    candidates->stack_ids = pairs_new();
    for (const struct thread *thread = snapshot->threads; thread < snapshot->threads + snapshot->count; thread++) {
        struct stack_threads *stack =
            vec_at(&candidates->stacks, pairs_add(candidates->stack_ids, thread->sample.stack, 0));
        stack->count += thread->count;
        if (!stack->oldest || thread->waited > stack->oldest->waited)
            stack->oldest = thread;
    }
    return candidates;
}

void candidates_free(struct candidates *candidates) {
    pairs_free(candidates->stack_ids);
    vec_free(&candidates->stacks);
    for (size_t kind = 0; kind < INDEX_COUNT; kind++)
        vec_free(&candidates->indexes[kind]);
    free(candidates);
}

double candidates_stack_count(const struct candidates *candidates, stack_id stack) {
    return candidates->stacks.items[pairs_find(candidates->stack_ids, stack, 0)].count;
}

static void index_packages(struct candidates *candidates, index_entries *entries) {
    AUTO_VEC(const struct thread *) last_in_package = {0};
    vec_each(each, &candidates->stacks) {
        struct stack stack = pool_stack(frames_pool(candidates->frames), each->oldest->sample.stack);
        for (uint32_t depth = 0; depth < stack.depth; depth++) {
            const struct function *function = frames_function_at(candidates->frames, stack, depth);
            const struct thread **last = vec_at(&last_in_package, function->package);
            if (*last != each->oldest && !roles_has(function->roles, ROLE_RUNTIME))
                vec_push(entries, (struct index_entry){function->package, each->oldest, depth});
            *last = each->oldest;
        }
    }
}

static void index_thread(const struct thread *thread, enum index_kind kind, index_entries *entries) {
    if (kind == INDEX_PARENT) {
        if (thread->parent)
            vec_push(entries, (struct index_entry){(uint64_t)thread->parent, thread, 0});
        return;
    }
    for (size_t i = 0; i < thread->ref_count; i++) {
        struct object_ref ref = thread->refs[i];
        bool is_receiver = ref.use == OBJECT_ARGUMENT && ref.position == 0 && !ref.unsure;
        if (kind == INDEX_HELD ? ref.use == OBJECT_HELD : is_receiver && ref.depth >= thread->site.depth)
            vec_push(entries, (struct index_entry){ref.address, thread, ref.depth});
    }
}

static int compare_entries(const void *left, const void *right) {
    const struct index_entry *a = left;
    const struct index_entry *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->depth, b->depth);
}

static void build_index(struct candidates *candidates, enum index_kind kind) {
    index_entries *entries = &candidates->indexes[kind];
    if (kind == INDEX_PACKAGE)
        index_packages(candidates, entries);
    for (size_t i = 0; kind != INDEX_PACKAGE && i < candidates->snapshot->count; i++)
        index_thread(&candidates->snapshot->threads[i], kind, entries);
    vec_sort(entries, compare_entries);
    candidates->built[kind] = true;
}

/* How many entries have a key below `key`; or, with `inclusive`, not above it. */
static size_t count_below(const index_entries *entries, uint64_t key, bool inclusive) {
    size_t low = 0;
    size_t high = entries->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (entries->items[middle].key < key || (inclusive && entries->items[middle].key == key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct index_range candidates_find(struct candidates *candidates, enum index_kind kind, uint64_t low, uint64_t high) {
    if (!candidates->built[kind])
        build_index(candidates, kind);
    const index_entries *entries = &candidates->indexes[kind];
    if (entries->count == 0)
        return (struct index_range){NULL, NULL};
    return (struct index_range){entries->items + count_below(entries, low, false),
                                entries->items + count_below(entries, high, true)};
}
