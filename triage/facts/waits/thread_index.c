#include "facts/waits/thread_index.h"

#include "base/pair_interner.h"

/* The threads that have one stack. */
struct stack_threads {
    const struct snapshot_thread *oldest;
    double count;
};

typedef VEC(struct thread_index_entry) index_entries;

struct package_threads {
    index_entries entries;
    const struct snapshot_thread *last; /* the last thread that was seen with a frame in the package */
};

struct thread_index {
    struct frames *frames;
    const struct thread_snapshot *snapshot;
    VEC(struct stack_threads) stacks;
    uint32_t *stack_of_thread;              /* an index in `stacks` */
    VEC(struct package_threads) by_package; /* INDEX_PACKAGE, whose keys are small enough to need no sorting */
    index_entries indexes[INDEX_COUNT];     /* the others */
    bool built[INDEX_COUNT];
};

struct thread_index *thread_index_new(struct frames *frames, const struct thread_snapshot *snapshot) {
    struct thread_index *index = xcalloc(1, sizeof *index);
    index->frames = frames;
    index->snapshot = snapshot;
    index->stack_of_thread = xcalloc(snapshot->count, sizeof *index->stack_of_thread);
    AUTO(pair_interner) stack_ids = pair_interner_new();
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct snapshot_thread *thread = &snapshot->threads[i];
        index->stack_of_thread[i] = pair_interner_add(stack_ids, 0, thread->sample.stack);
        struct stack_threads *stack = vec_at(&index->stacks, index->stack_of_thread[i]);
        stack->count += thread->count;
        if (!stack->oldest || thread->waited > stack->oldest->waited)
            stack->oldest = thread;
    }
    return index;
}

void thread_index_free(struct thread_index *index) {
    vec_free(&index->stacks);
    free(index->stack_of_thread);
    vec_each(package, &index->by_package)
        vec_free(&package->entries);
    vec_free(&index->by_package);
    for (size_t kind = 0; kind < INDEX_COUNT; kind++)
        vec_free(&index->indexes[kind]);
    free(index);
}

static const struct stack_threads *stack_of(const struct thread_index *index, const struct snapshot_thread *thread) {
    return &index->stacks.items[index->stack_of_thread[thread - index->snapshot->threads]];
}

double thread_index_same_stack_count(const struct thread_index *index, const struct snapshot_thread *thread) {
    return stack_of(index, thread)->count;
}

static void index_packages(struct thread_index *index, const struct snapshot_thread *thread) {
    if (stack_of(index, thread)->oldest != thread)
        return;
    struct stack stack = pool_stack(index->frames->pool, thread->sample.stack);
    uint32_t previous_package = UINT32_MAX;
    for (uint32_t depth = 0; depth < stack.depth; depth++) {
        const struct function_info *function = frames_function_at(index->frames, stack, depth);
        if (function->package == previous_package)
            continue;
        previous_package = function->package;
        struct package_threads *package = vec_at(&index->by_package, function->package);
        if (package->last != thread && !roles_has(function->roles, ROLE_RUNTIME))
            vec_push(&package->entries, (struct thread_index_entry){function->package, thread, depth});
        package->last = thread;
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
        bool is_indexed = ref.use == OBJECT_HELD;
        if (kind == INDEX_RECEIVER)
            is_indexed = is_receiver && ref.depth >= thread->site.depth;
        if (is_indexed)
            vec_push(entries, (struct thread_index_entry){ref.address, thread, ref.depth});
    }
}

static int compare_entries(const void *left, const void *right) {
    const struct thread_index_entry *a = left;
    const struct thread_index_entry *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return COMPARE(a->depth, b->depth);
}

static void build_index(struct thread_index *index, enum thread_index_kind kind) {
    index_entries *entries = &index->indexes[kind];
    for (size_t i = 0; i < index->snapshot->count; i++) {
        if (kind == INDEX_PACKAGE)
            index_packages(index, &index->snapshot->threads[i]);
        else
            index_thread(&index->snapshot->threads[i], kind, entries);
    }
    vec_sort(entries, compare_entries);
    index->built[kind] = true;
}

/* Binary search: how many entries have a key below `key`, or with `inclusive` at most `key`. */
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

struct thread_index_range thread_index_find(struct thread_index *index, enum thread_index_kind kind, uint64_t low,
                                            uint64_t high) {
    if (!index->built[kind])
        build_index(index, kind);
    const index_entries *entries = &index->indexes[kind];
    if (kind == INDEX_PACKAGE)
        entries = &vec_at(&index->by_package, low)->entries;
    if (entries->count == 0)
        return (struct thread_index_range){NULL, NULL};
    return (struct thread_index_range){entries->items + count_below(entries, low, false),
                                       entries->items + count_below(entries, high, true)};
}
