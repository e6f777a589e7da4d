#include "facts/stacks/stack_set.h"

void stack_set_free_buffer(struct set_stack_buffer *buffer) {
    vec_free(&buffer->frames);
    vec_free(&buffer->last_restored);
}

static void stack_set_free(void *object) {
    struct stack_set *set = object;
    free(set->caller_edges);
    vec_free(&set->used_edges);
    stack_set_free_buffer(&set->buffer);
}

struct stack_set *stack_set_new(struct arena *arena, const struct callgraph *graph) {
    size_t function_count = graph->frames->functions->count;
    struct stack_set *set = arena_one(arena, struct stack_set);
    *set = (struct stack_set){
        .graph = graph,
        .frames = graph->frames,
        .totals = arena_array(arena, struct function_total, function_count),
        .calls = arena_array(arena, struct call_weights, function_count),
        .edge_weights = arena_array(arena, double, graph->edges.count),
    };
    arena_defer(arena, stack_set_free, set);
    return set;
}

/* Marks the function as being on the stack that is being restored. Returns false if it was already. */
static bool mark_restored(struct set_stack_buffer *buffer, function_id function) {
    uint32_t *last = vec_at(&buffer->last_restored, function);
    bool is_new = *last != buffer->serial;
    *last = buffer->serial;
    return is_new;
}

/* Follows `caller_edges` up from the stack's outermost frame, until it reaches a root or would repeat a function. */
static struct set_stack restore_callers(const struct stack_set *set, struct set_stack_buffer *buffer,
                                        const struct app_stack *app) {
    struct set_stack stack = {.app = app, .root = app->root};
    buffer->frames.count = 0;
    buffer->serial++;
    struct app_frame frame = frames_app_frame(set->frames, app, 0);
    mark_restored(buffer, frame.function);
    for (;;) {
        frame.edge = set->caller_edges[frame.function];
        vec_push(&buffer->frames, frame);
        function_id caller = callgraph_edge(set->graph, frame.edge)->caller;
        if (!caller || !mark_restored(buffer, caller))
            break;
        if (!frames_function(set->frames, caller)->is_app) {
            stack.root = caller;
            break;
        }
        frame = (struct app_frame){.function = caller};
    }

    /* The callers were collected innermost first. */
    struct app_frame *frames = buffer->frames.items;
    for (size_t low = 0, high = buffer->frames.count - 1; low < high; low++, high--) {
        struct app_frame swapped = frames[low];
        frames[low] = frames[high];
        frames[high] = swapped;
    }
    for (size_t i = 1; i < app->count; i++) {
        frame = frames_app_frame(set->frames, app, i);
        frame.is_repeat = !mark_restored(buffer, frame.function);
        vec_push(&buffer->frames, frame);
    }
    stack.frames = buffer->frames.items;
    stack.count = buffer->frames.count;
    return stack;
}

struct set_stack stack_set_stack(const struct stack_set *set, struct set_stack_buffer *buffer, stack_id id) {
    const struct app_stack *app = frames_app_stack(set->frames, id);
    if (set->caller_edges && app->truncated && app->count)
        return restore_callers(set, buffer, app);
    struct app_frame *frames = vec_extend(&buffer->frames, app->count);
    for (size_t i = 0; i < app->count; i++)
        frames[i] = frames_app_frame(set->frames, app, i);
    return (struct set_stack){app, app->root, frames, app->count};
}

static void start_set(struct stack_set *set) {
    set->serial++;
    set->weight = 0;
}

/* `has_call_weights` is the initial value for the functions that are new to the set. */
static void add_totals(struct stack_set *set, const struct set_stack *stack, double weight, bool has_call_weights) {
    set->weight += weight;
    for (size_t i = 0; i < stack->count; i++) {
        struct app_frame frame = stack->frames[i];
        struct function_total *total = &set->totals[frame.function];
        if (total->serial != set->serial) {
            *total = (struct function_total){set->serial, has_call_weights, 0};
            set->calls[frame.function] = (struct call_weights){0};
        }
        if (!frame.is_repeat)
            total->weight += weight;
    }
}

static void add_edge_weight(struct stack_set *set, uint32_t edge, double weight) {
    if (set->edge_weights[edge] == 0)
        vec_push(&set->used_edges, edge);
    set->edge_weights[edge] += weight;
}

/* The index of the innermost frame that a router called, or 0. */
static size_t last_routed_frame(const struct stack_set *set, const struct set_stack *stack) {
    for (size_t i = stack->count; i-- > 1;)
        if (callgraph_router_strength(set->graph, stack->frames[i]) >= set->frames->weights->min_dispatch)
            return i;
    return 0;
}

static void add_calls(struct stack_set *set, const struct set_stack *stack, double weight) {
    /* If restoring stopped at a recursion, the first frame's caller is further down the same stack. */
    if (set->caller_edges && stack->count && stack->frames[0].edge)
        add_edge_weight(set, stack->frames[0].edge, weight);
    size_t last_routed = last_routed_frame(set, stack);
    for (size_t i = 0; i + 1 < stack->count; i++) {
        struct app_frame caller = stack->frames[i];
        struct app_frame callee = stack->frames[i + 1];
        if (!set->totals[caller.function].has_call_weights)
            continue;
        if (i < last_routed && !caller.is_repeat)
            set->calls[caller.function].routed += weight;
        if (!callee.is_repeat)
            add_edge_weight(set, callee.edge, weight);
    }
}

/* Moves the edges' weights to their callers. */
static void finish_calls(struct stack_set *set) {
    vec_each(edge, &set->used_edges) {
        double weight = set->edge_weights[*edge];
        set->edge_weights[*edge] = 0;
        struct call_weights *calls = &set->calls[callgraph_edge(set->graph, *edge)->caller];
        calls->sum += weight;
        calls->sum_squares += weight * weight;
        calls->max_callee = MAX(calls->max_callee, weight);
    }
    set->used_edges.count = 0;
}

/* A tie is broken by the caller's name. Edge 0 has no weight. */
static bool is_heavier_edge(const struct stack_set *set, uint32_t a, uint32_t b) {
    if (set->edge_weights[a] != set->edge_weights[b])
        return set->edge_weights[a] > set->edge_weights[b];
    return strcmp(frames_function(set->frames, callgraph_edge(set->graph, a)->caller)->name,
                  frames_function(set->frames, callgraph_edge(set->graph, b)->caller)->name) < 0;
}

/* By function, the edge from its heaviest caller in these stacks, or else from its only caller in the call graph, or
 * else 0. The caller frees the array. */
static uint32_t *find_caller_edges(struct stack_set *set, const weighted_stacks *stacks) {
    vec_each(weighted, stacks) {
        struct set_stack stack = stack_set_stack(set, &set->buffer, weighted->stack);
        for (size_t i = 0; i < stack.count; i++)
            if (stack.frames[i].edge && !stack.frames[i].is_repeat)
                add_edge_weight(set, stack.frames[i].edge, weighted->weight);
    }
    size_t function_count = set->frames->functions->count;
    uint32_t *caller_edges = xcalloc(function_count, sizeof *caller_edges);
    vec_each(edge, &set->used_edges) {
        uint32_t *best = &caller_edges[callgraph_edge(set->graph, *edge)->callee];
        if (is_heavier_edge(set, *edge, *best))
            *best = *edge;
    }
    vec_each(edge, &set->used_edges)
        set->edge_weights[*edge] = 0;
    set->used_edges.count = 0;

    for (function_id id = 1; id < function_count; id++) {
        const struct call_node *node = callgraph_node(set->graph, id);
        if (!caller_edges[id] && node->callers == 1)
            caller_edges[id] = node->caller_edge;
    }
    return caller_edges;
}

static bool any_truncated(const struct stack_set *set, const weighted_stacks *stacks) {
    vec_each(stack, stacks)
        if (frames_app_stack(set->frames, stack->stack)->truncated)
            return true;
    return false;
}

void stack_set_load(struct stack_set *set, const weighted_stacks *stacks, bool restore) {
    free(TAKE(set->caller_edges));
    if (restore && any_truncated(set, stacks))
        set->caller_edges = find_caller_edges(set, stacks);
    start_set(set);
    vec_each(weighted, stacks) {
        struct set_stack stack = stack_set_stack(set, &set->buffer, weighted->stack);
        add_totals(set, &stack, weighted->weight, true);
        add_calls(set, &stack, weighted->weight);
    }
    finish_calls(set);
}

static int compare_names(struct frames *frames, stack_id left, stack_id right) {
    struct stack a = pool_stack(frames->pool, left);
    struct stack b = pool_stack(frames->pool, right);
    int order = COMPARE(a.depth, b.depth);
    for (size_t depth = 0; order == 0 && depth < a.depth; depth++) {
        order = strcmp(frames_function_at(frames, a, depth)->name, frames_function_at(frames, b, depth)->name);
        if (order == 0)
            order = COMPARE(pool_frame(frames->pool, a.frames[depth])->line,
                            pool_frame(frames->pool, b.frames[depth])->line);
    }
    return order;
}

bool stack_set_prefers(struct frames *frames, const struct weighted_stack *a, const struct weighted_stack *b) {
    if (!b)
        return true;
    bool b_truncated = frames_app_stack(frames, b->stack)->truncated;
    if (frames_app_stack(frames, a->stack)->truncated != b_truncated)
        return b_truncated;
    if (a->weight != b->weight)
        return a->weight > b->weight;
    return compare_names(frames, a->stack, b->stack) < 0;
}

/* How many of a stack's functions have over half of the set's weight. */
static size_t count_majority_functions(const struct stack_set *set, const struct set_stack *stack) {
    double half = set->weight / 2;
    size_t count = 0;
    for (size_t i = 0; i < stack->count; i++)
        if (set->totals[stack->frames[i].function].weight > half && !stack->frames[i].is_repeat)
            count++;
    return count;
}

static stack_id find_typical(struct stack_set *set, const weighted_stacks *stacks) {
    const struct weighted_stack *best = NULL;
    size_t best_count = 0;
    vec_each(stack, stacks) {
        struct set_stack candidate = stack_set_stack(set, &set->buffer, stack->stack);
        size_t count = count_majority_functions(set, &candidate);
        if (count > best_count || (count == best_count && stack_set_prefers(set->frames, stack, best))) {
            best = stack;
            best_count = count;
        }
    }
    return best ? best->stack : 0;
}

stack_id stack_set_load_typical(struct stack_set *set, const weighted_stacks *stacks) {
    free(TAKE(set->caller_edges));
    start_set(set);
    vec_each(weighted, stacks) {
        struct set_stack stack = stack_set_stack(set, &set->buffer, weighted->stack);
        add_totals(set, &stack, weighted->weight, false);
    }

    stack_id typical_id = find_typical(set, stacks);
    struct set_stack typical = stack_set_stack(set, &set->buffer, typical_id);
    for (size_t i = 0; i < typical.count; i++)
        set->totals[typical.frames[i].function].has_call_weights = true;
    vec_each(weighted, stacks) {
        struct set_stack stack = stack_set_stack(set, &set->buffer, weighted->stack);
        add_calls(set, &stack, weighted->weight);
    }
    finish_calls(set);
    return typical_id;
}
