#include "formats/nettrace/nettrace_stacks.h"

#include "formats/nettrace/nettrace_name.h"
#include "model/stack_rewrite.h"
#include "model/wait_marker.h"

enum { MANY_LEAF_ADDRESSES = 4 };

static const enum wait_kind wait_kinds_by_activity[THREAD_ACTIVITY_COUNT] = {
    [THREAD_ACTIVITY_LOCK] = WAIT_KIND_LOCK,   [THREAD_ACTIVITY_CONDITION] = WAIT_KIND_CONDITION,
    [THREAD_ACTIVITY_SLEEP] = WAIT_KIND_SLEEP, [THREAD_ACTIVITY_NETWORK] = WAIT_KIND_NETWORK,
    [THREAD_ACTIVITY_DISK] = WAIT_KIND_DISK,   [THREAD_ACTIVITY_OTHER] = WAIT_KIND_OTHER,
};

struct nettrace_stack_info {
    bool is_resolved, contended, parked;
    enum nettrace_activity activity;
    stack_id plain, waiting[THREAD_ACTIVITY_COUNT - THREAD_ACTIVITY_LOCK];
};

struct nettrace_stacks {
    const struct nettrace *process;
    struct pool *pool;
    struct nettrace_stack_info *info;
    uint8_t *leaf_counts; /* by method: how many distinct leaf addresses it has, up to MANY_LEAF_ADDRESSES */
    bool *has_contention; /* by method name: it is the leaf of a contention event */
    struct nettrace_calls calls;
    frame_list frames;
};

static uint64_t leaf_address(const struct nettrace *process, uint32_t stack) {
    struct bytes key = interner_key(process->stacks, stack);
    return key.length ? *(const uint64_t *)(const void *)key.data : 0;
}

static uint8_t *leaf_count_slot(const struct nettrace_stacks *stacks, uint32_t stack) {
    const address_range_list *methods = &stacks->process->methods;
    const struct address_range *method = address_ranges_find(methods, leaf_address(stacks->process, stack));
    return method ? &stacks->leaf_counts[method - methods->items] : NULL;
}

static bool *contention_slot(const struct nettrace_stacks *stacks, uint32_t stack) {
    const struct address_range *method =
        address_ranges_find(&stacks->process->methods, leaf_address(stacks->process, stack));
    return method ? &stacks->has_contention[method->value / 2] : NULL;
}

static void record_sum(struct nettrace_stacks *stacks, struct interner *leaves, struct nettrace_key key) {
    struct nettrace_stack_info *info = &stacks->info[key.stack];
    if (key.kind == SUM_CONTENTION) {
        if (key.stack)
            info->contended = true;
        bool *has_contention = contention_slot(stacks, key.stack);
        if (has_contention)
            *has_contention = true;
    }
    if (key.kind != SUM_SAMPLES || key.detail == RUN_MANAGED)
        return;
    if (key.detail == RUN_PARKED)
        info->parked = true;
    uint64_t leaf = leaf_address(stacks->process, key.stack);
    uint32_t next_id = interner_count(leaves);
    if (interner_add(leaves, KEY_OF(leaf)) != next_id)
        return;
    uint8_t *leaf_count = leaf_count_slot(stacks, key.stack);
    if (leaf_count && *leaf_count < MANY_LEAF_ADDRESSES)
        *leaf_count += 1;
}

struct nettrace_stacks *nettrace_stacks_new(struct nettrace *process, struct pool *pool) {
    struct nettrace_stacks *stacks = xmalloc(sizeof *stacks);
    *stacks = (struct nettrace_stacks){
        .process = process, .pool = pool, .info = xcalloc(interner_count(process->stacks), sizeof *stacks->info)};
    stacks->leaf_counts = xcalloc(process->methods.count, 1);
    stacks->has_contention = xcalloc(interner_count(process->texts), sizeof *stacks->has_contention);
    address_ranges_sort(&process->methods);
    nettrace_calls_init(&stacks->calls, process);
    AUTO(interner) leaves = interner_new();
    vec_each(trace, &process->traces)
        vec_each(sum, &trace->sums)
            record_sum(stacks, leaves, sum->key);
    return stacks;
}

void nettrace_stacks_free(struct nettrace_stacks *stacks) {
    nettrace_calls_free(&stacks->calls);
    free(stacks->has_contention);
    vec_free(&stacks->frames);
    free(stacks->info);
    free(stacks->leaf_counts);
    free(stacks);
}

static frame_id frame_of_call(struct pool *pool, const struct nettrace_call *call) {
    if (call->native)
        return call->native;
    if (!call->name.length)
        return pool_add_unnamed_frame(pool, call->address, 0);
    return pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, call->name)});
}

static stack_id stack_of_calls(struct nettrace_stacks *stacks) {
    nettrace_calls_simplify(&stacks->calls);
    stacks->frames.count = 0;
    vec_each(call, &stacks->calls.list)
        vec_push(&stacks->frames, frame_of_call(stacks->pool, call));
    return pool_add_stack(stacks->pool, stacks->frames.items, stacks->frames.count);
}

/* Before .NET 10, a wait for a monitor has no frame of its own. If it began before the trace it has no event either,
 * and is inferred from other threads' waits in the same method. */
static bool waits_for_monitor(const struct nettrace_stacks *stacks, uint32_t stack) {
    const bool *has_contention = contention_slot(stacks, stack);
    return stacks->info[stack].contended || (stacks->info[stack].parked && has_contention && *has_contention);
}

static const struct nettrace_stack_info *resolve(struct nettrace_stacks *stacks, uint32_t stack) {
    struct nettrace_stack_info *info = &stacks->info[stack];
    if (info->is_resolved)
        return info;
    nettrace_calls_load(&stacks->calls, stack);
    enum nettrace_activity activity = nettrace_calls_activity(&stacks->calls);
    info->is_resolved = true;
    if (activity == THREAD_ACTIVITY_UNKNOWN && waits_for_monitor(stacks, stack))
        activity = THREAD_ACTIVITY_LOCK;
    info->activity = activity;
    info->plain = stack_of_calls(stacks);
    return info;
}

enum nettrace_activity nettrace_stacks_activity(struct nettrace_stacks *stacks, uint32_t stack) {
    return resolve(stacks, stack)->activity;
}

enum nettrace_run_class nettrace_stacks_run_class(struct nettrace_stacks *stacks, struct nettrace_key sample) {
    const struct nettrace_stack_info *info = resolve(stacks, sample.stack);
    if (nettrace_stacks_is_wait(info->activity))
        return RUN_CLASS_COUNT;
    if (info->activity == THREAD_ACTIVITY_WORK || sample.detail == RUN_MANAGED)
        return RUN_MANAGED;
    if (info->parked)
        return RUN_PARKED;
    /* A call into native code always returns to the same address, so a method that is sampled at many was running. */
    const uint8_t *leaf_count = leaf_count_slot(stacks, sample.stack);
    if (leaf_count && *leaf_count == MANY_LEAF_ADDRESSES)
        return RUN_NATIVE_BRIEF;
    return sample.detail;
}

stack_id nettrace_stacks_publish(struct nettrace_stacks *stacks, uint32_t stack, enum nettrace_activity activity) {
    stack_id plain = resolve(stacks, stack)->plain;
    if (!nettrace_stacks_is_wait(activity))
        return plain;
    stack_id *waiting = &stacks->info[stack].waiting[activity - THREAD_ACTIVITY_LOCK];
    if (!*waiting)
        *waiting = wait_marker_add(stacks->pool, pool_stack(stacks->pool, plain), wait_kinds_by_activity[activity]);
    return *waiting;
}

static bool name_from_perf_map(struct pool *pool, const struct frame *frame, struct nettrace_call *call) {
    struct bytes mapped = bytes_of(pool_function(pool, frame->function));
    AUTO_BUFFER name = {0};
    if (strcmp(pool_string(pool, pool_mapping(pool, frame->mapping)->file), "anon") != 0 ||
        !nettrace_name_add_from_perf_map(&name, mapped))
        return false;
    call->name = bytes_of(pool_function(pool, pool_add_function(pool, buffer_bytes(&name))));
    call->is_state_machine = bytes_contains(mapped, "::MoveNext(") && !bytes_ends_with(call->name, ".MoveNext");
    return true;
}

stack_id nettrace_stacks_from_native(struct nettrace_stacks *stacks, stack_id native) {
    struct stack stack = pool_stack(stacks->pool, native);
    stacks->calls.list.count = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        const struct frame *frame = pool_frame(stacks->pool, stack.frames[i]);
        struct nettrace_call call = {.name = bytes_of("")};
        bool is_managed = false;
        if (frame->flags & FRAME_UNNAMED)
            is_managed = nettrace_calls_lookup(&stacks->calls, frame->address, &call);
        else
            is_managed = name_from_perf_map(stacks->pool, frame, &call);
        if (!is_managed)
            call.native = stack.frames[i];
        vec_push(&stacks->calls.list, call);
    }
    return stack_of_calls(stacks);
}

bool nettrace_stacks_has_missing_names(const struct nettrace_stacks *stacks) {
    return stacks->calls.has_missing_names;
}
