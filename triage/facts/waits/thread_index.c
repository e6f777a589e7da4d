#include "facts/waits/thread_index.h"

#include "base/pair_interner.h"

struct stack_threads {
    const struct snapshot_thread *oldest;
    double count;
};

typedef VEC(struct thread_index_entry) index_entries;

struct thread_index {
    struct frames *frames;
    const struct thread_snapshot *snapshot;
    struct pair_interner *stack_ids;
    VEC(struct stack_threads) stacks;
    index_entries indexes[INDEX_COUNT];
    bool built[INDEX_COUNT];
};

struct thread_index *thread_index_new(struct frames *frames, const struct thread_snapshot *snapshot) {
    struct thread_index *candidates = xcalloc(1, sizeof *candidates);
    candidates->frames = frames;
    candidates->snapshot = snapshot;
    candidates->stack_ids = pair_interner_new();
    for (const struct snapshot_thread *thread = snapshot->threads; thread < snapshot->threads + snapshot->count;
         thread++) {
        struct stack_threads *stack =
            vec_at(&candidates->stacks, pair_interner_add(candidates->stack_ids, thread->sample.stack, 0));
        stack->count += thread->count;
        if (!stack->oldest || thread->waited > stack->oldest->waited)
            stack->oldest = thread;
    }
    return candidates;
}

void thread_index_free(struct thread_index *candidates) {
    pair_interner_free(candidates->stack_ids);
    vec_free(&candidates->stacks);
    for (size_t kind = 0; kind < INDEX_COUNT; kind++)
        vec_free(&candidates->indexes[kind]);
    free(candidates);
}

double thread_index_stack_count(const struct thread_index *candidates, stack_id stack) {
    return candidates->stacks.items[pair_interner_find(candidates->stack_ids, stack, 0)].count;
}

static void index_packages(struct thread_index *candidates, index_entries *entries) {
    AUTO_VEC(const struct snapshot_thread *) last_in_package = {0};
    vec_each(each, &candidates->stacks) {
        struct stack stack = pool_stack(frames_pool(candidates->frames), each->oldest->sample.stack);
        for (uint32_t depth = 0; depth < stack.depth; depth++) {
            const struct function_info *function = frames_function_at(candidates->frames, stack, depth);
            const struct snapshot_thread **last = vec_at(&last_in_package, function->package);
            if (*last != each->oldest && !roles_has(function->roles, ROLE_RUNTIME))
                vec_push(entries, (struct thread_index_entry){function->package, each->oldest, depth});
            *last = each->oldest;
        }
    }
}

static void index_thread(const struct snapshot_thread *thread, enum thread_index_kind kind, index_entries *entries) {
    if (kind == INDEX_PARENT) {
        if (thread->parent)
            vec_push(entries, (struct thread_index_entry){(uint64_t)thread->parent, thread, 0});
        return;
    }
    for (size_t i = 0; i < thread->ref_count; i++) {
        struct object_ref ref = thread->refs[i];
        bool is_receiver = ref.use == OBJECT_ARGUMENT && ref.position == 0 && !ref.may_be_stale;
        if (kind == INDEX_HELD ? ref.use == OBJECT_HELD : is_receiver && ref.depth >= thread->site.depth)
            vec_push(entries, (struct thread_index_entry){ref.address, thread, ref.depth});
    }
}

static int compare_entries(const void *left, const void *right) {
    const struct thread_index_entry *a = left;
    const struct thread_index_entry *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->depth, b->depth);
}

static void build_index(struct thread_index *candidates, enum thread_index_kind kind) {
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

struct thread_index_range thread_index_find(struct thread_index *candidates, enum thread_index_kind kind, uint64_t low,
                                            uint64_t high) {
    if (!candidates->built[kind])
        build_index(candidates, kind);
    const index_entries *entries = &candidates->indexes[kind];
    if (entries->count == 0)
        return (struct thread_index_range){NULL, NULL};
    return (struct thread_index_range){entries->items + count_below(entries, low, false),
                                       entries->items + count_below(entries, high, true)};
}
