#include "formats/nettrace/nettrace_stacks.h"

#include "formats/nettrace/nettrace_calls.h"
#include "model/rewrite.h"

enum { MANY_STOPS = 4 };

static const char *const wait_frames[DOING_COUNT] = {
    [DOING_LOCK] = "[lock]",       [DOING_CONDITION] = "[condition]", [DOING_SLEEP] = "[sleep]",
    [DOING_NETWORK] = "[network]", [DOING_DISK] = "[disk]",           [DOING_OTHER] = "[other]",
};

struct known_stack {
    bool is_known, contended, parked;
    enum nettrace_doing doing;
    stack_id plain, waiting[DOING_COUNT - DOING_LOCK];
};

struct nettrace_stacks {
    const struct nettrace *process;
    struct pool *pool;
    struct known_stack *known;
    uint8_t *stops; /* by method: at how many addresses its threads were stopped, up to MANY_STOPS */
    bool *locks;    /* by a method's name: a thread has waited for a lock right there */
    struct nettrace_calls calls;
    frame_list frames;
};

static uint64_t leaf_of(const struct nettrace *process, uint32_t stack) {
    struct bytes key = interner_key(process->stacks, stack);
    return key.length ? *(const uint64_t *)(const void *)key.data : 0;
}

static uint8_t *stops_of(const struct nettrace_stacks *stacks, uint32_t stack) {
    const range_list *methods = &stacks->process->methods;
    const struct range *method = ranges_find(methods, leaf_of(stacks->process, stack));
    return method ? &stacks->stops[method - methods->items] : NULL;
}

static bool *locks_of(const struct nettrace_stacks *stacks, uint32_t stack) {
    const struct range *method = ranges_find(&stacks->process->methods, leaf_of(stacks->process, stack));
    return method ? &stacks->locks[method->value / 2] : NULL;
}

static void note_sum(struct nettrace_stacks *stacks, struct interner *leaves, struct nettrace_key key) {
    stacks->known[key.stack].contended |= key.topic == TOPIC_CONTENTION && key.stack;
    bool *locks = key.topic == TOPIC_CONTENTION ? locks_of(stacks, key.stack) : NULL;
    if (locks)
        *locks = true;
    if (key.topic != TOPIC_SAMPLES || key.detail == STAY_MANAGED)
        return;
    stacks->known[key.stack].parked |= key.detail == STAY_PARKED;
    uint64_t leaf = leaf_of(stacks->process, key.stack);
    uint32_t known = interner_count(leaves);
    uint8_t *stops = interner_add(leaves, KEY_OF(leaf)) == known ? stops_of(stacks, key.stack) : NULL;
    if (stops && *stops < MANY_STOPS)
        ++*stops;
}

struct nettrace_stacks *nettrace_stacks_new(struct nettrace *process, struct pool *pool) {
    struct nettrace_stacks *stacks = xmalloc(sizeof *stacks);
    *stacks = (struct nettrace_stacks){
        .process = process, .pool = pool, .known = xcalloc(interner_count(process->stacks), sizeof *stacks->known)};
    stacks->stops = xcalloc(process->methods.count, 1);
    stacks->locks = xcalloc(interner_count(process->texts), sizeof *stacks->locks);
    ranges_sort(&process->methods);
    nettrace_calls_start(&stacks->calls, process);
    AUTO(interner) leaves = interner_new();
    vec_each(trace, &process->traces)
        vec_each(sum, &trace->sums)
            note_sum(stacks, leaves, sum->key);
    return stacks;
}

void nettrace_stacks_free(struct nettrace_stacks *stacks) {
    nettrace_calls_free(&stacks->calls);
    free(stacks->locks);
    vec_free(&stacks->frames);
    free(stacks->known);
    free(stacks->stops);
    free(stacks);
}

static stack_id stack_of_calls(struct nettrace_stacks *stacks) {
    nettrace_calls_tidy(&stacks->calls);
    stacks->frames.count = 0;
    vec_each(call, &stacks->calls.list) {
        struct frame frame = {.function = pool_add_function(stacks->pool, call->name)};
        vec_push(&stacks->frames, call->native     ? call->native
                                  : frame.function ? pool_add_frame(stacks->pool, frame)
                                                   : pool_add_unnamed_frame(stacks->pool, call->address, 0));
    }
    return pool_add_stack(stacks->pool, stacks->frames.items, stacks->frames.count);
}

/* Before .NET 10 a wait for a monitor has no frame of its own. One that began before the trace has no event either, and
 * is known by the waits of other threads in the same method. */
static bool waits_for_monitor(const struct nettrace_stacks *stacks, uint32_t stack) {
    const bool *locks = locks_of(stacks, stack);
    return stacks->known[stack].contended || (stacks->known[stack].parked && locks && *locks);
}

static const struct known_stack *resolve(struct nettrace_stacks *stacks, uint32_t stack) {
    struct known_stack *known = &stacks->known[stack];
    if (known->is_known)
        return known;
    nettrace_calls_find(&stacks->calls, stack);
    enum nettrace_doing doing = nettrace_calls_doing(&stacks->calls);
    known->is_known = true;
    known->doing = !doing && waits_for_monitor(stacks, stack) ? DOING_LOCK : doing;
    known->plain = stack_of_calls(stacks);
    return known;
}

enum nettrace_doing nettrace_stacks_doing(struct nettrace_stacks *stacks, uint32_t stack) {
    return resolve(stacks, stack)->doing;
}

/* A call of native code always returns to the same address. A method that is stopped at many was running. */
enum nettrace_stay nettrace_stacks_stay(struct nettrace_stacks *stacks, struct nettrace_key sample) {
    const struct known_stack *known = resolve(stacks, sample.stack);
    if (nettrace_stacks_is_wait(known->doing))
        return STAY_COUNT;
    if (known->doing == DOING_WORK || sample.detail == STAY_MANAGED)
        return STAY_MANAGED;
    const uint8_t *stops = stops_of(stacks, sample.stack);
    return known->parked ? STAY_PARKED : stops && *stops == MANY_STOPS ? STAY_BRIEF : sample.detail;
}

stack_id nettrace_stacks_named(struct nettrace_stacks *stacks, uint32_t stack, enum nettrace_doing doing) {
    stack_id plain = resolve(stacks, stack)->plain;
    if (!nettrace_stacks_is_wait(doing))
        return plain;
    stack_id *waiting = &stacks->known[stack].waiting[doing - DOING_LOCK];
    if (*waiting)
        return *waiting;
    struct stack frames = pool_stack(stacks->pool, plain);
    struct frame leaf = {.function = pool_add_function(stacks->pool, bytes_of(wait_frames[doing]))};
    stacks->frames.count = 0;
    vec_push(&stacks->frames, pool_add_frame(stacks->pool, leaf));
    for (size_t i = 0; i < frames.depth; i++)
        vec_push(&stacks->frames, frames.frames[i]);
    return *waiting = pool_add_stack(stacks->pool, stacks->frames.items, stacks->frames.count);
}

static bool find_mapped(struct pool *pool, const struct frame *frame, struct nettrace_call *call) {
    struct bytes mapped = bytes_of(pool_function(pool, frame->function));
    AUTO_BUFFER name = {0};
    if (strcmp(pool_string(pool, pool_mapping(pool, frame->mapping)->file), "anon") != 0 ||
        !nettrace_name_add_mapped(&name, mapped))
        return false;
    call->name = bytes_of(pool_function(pool, pool_add_function(pool, buffer_bytes(&name))));
    call->machine = bytes_contains(mapped, "::MoveNext(") && !bytes_ends_with(call->name, ".MoveNext");
    return true;
}

stack_id nettrace_stacks_from_native(struct nettrace_stacks *stacks, stack_id native) {
    struct stack stack = pool_stack(stacks->pool, native);
    stacks->calls.list.count = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        const struct frame *frame = pool_frame(stacks->pool, stack.frames[i]);
        struct nettrace_call call = {.name = bytes_of("")};
        if (!(frame->flags & FRAME_UNNAMED ? nettrace_calls_name(&stacks->calls, frame->address, &call)
                                           : find_mapped(stacks->pool, frame, &call)))
            call.native = stack.frames[i];
        vec_push(&stacks->calls.list, call);
    }
    return stack_of_calls(stacks);
}

bool nettrace_stacks_lack_names(const struct nettrace_stacks *stacks) {
    return stacks->calls.lack_names;
}
