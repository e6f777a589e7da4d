#include "facts/stacks/attribution.h"

#include <math.h>

/* What the present set of stacks puts on a function. Each stack counts once, at the function's outermost frame. */
struct function_weight {
    uint32_t set, stack; /* the numbers of the last that had it */
    double total;
    double routed;                 /* on stacks where a router further down calls another function */
    double to_callee;              /* on its heaviest edge out */
    double passed, passed_squares; /* the sum of its edges out, and of their squares */
    double from_caller;            /* on its heaviest edge in */
    uint32_t caller_edge;
};

struct edge_weight {
    uint32_t set;
    double total;
};

struct frame_candidate {
    function_id function;
    double score;
    double features[FRAME_FEATURE_COUNT];
    bool dispatched;
};

struct attribution {
    const struct callgraph *graph;
    struct frames *frames;
    const struct weights *weights;
    struct function_weight *functions;
    struct edge_weight *edges;
    uint32_t set, stack;
    double total;
    uint32_t *caller_edges; /* by function: how truncated stacks are restored; else NULL */
    VEC(struct app_frame) restored;
};

static void attribution_free(void *object) {
    struct attribution *attribution = object;
    free(attribution->caller_edges);
    vec_free(&attribution->restored);
}

struct attribution *attribution_new(struct arena *arena, const struct callgraph *graph) {
    struct frames *frames = callgraph_frames(graph);
    struct attribution *attribution = arena_one(arena, struct attribution);
    *attribution = (struct attribution){
        .graph = graph,
        .frames = frames,
        .weights = frames->weights,
        .functions = arena_array(arena, struct function_weight, pool_function_count(frames->pool)),
        .edges = arena_array(arena, struct edge_weight, callgraph_edge_count(graph)),
    };
    arena_defer(arena, attribution_free, attribution);
    return attribution;
}

static struct function_weight *weight_of(struct attribution *attribution, function_id function) {
    struct function_weight *weight = &attribution->functions[function];
    if (weight->set != attribution->set)
        *weight = (struct function_weight){.set = attribution->set};
    return weight;
}

double attribution_weight(const struct attribution *attribution, function_id function) {
    const struct function_weight *weight = &attribution->functions[function];
    return weight->set == attribution->set ? weight->total : 0;
}

/* Marks the function as seen on the present stack, and says whether this is the first time. */
static bool first_on_stack(struct attribution *attribution, function_id function) {
    struct function_weight *weight = weight_of(attribution, function);
    bool first = weight->stack != attribution->stack;
    weight->stack = attribution->stack;
    return first;
}

/* The stack with its likeliest callers put before it. It is valid until the next call. */
static struct app_stack restore_callers(struct attribution *attribution, const struct app_stack *truncated) {
    attribution->restored.count = 0;
    attribution->stack++;
    struct app_stack stack = *truncated;
    struct app_frame frame = stack.frames[0];
    first_on_stack(attribution, frame.function);
    /* The callers are collected innermost first, and then reversed. */
    for (;;) {
        frame.edge = attribution->caller_edges[frame.function];
        function_id caller = callgraph_edge(attribution->graph, frame.edge)->caller;
        vec_push(&attribution->restored, frame);
        if (!caller || !first_on_stack(attribution, caller))
            break;
        if (!frames_function(attribution->frames, caller)->is_app) {
            stack.root = caller;
            break;
        }
        frame = (struct app_frame){.function = caller};
    }
    struct app_frame *frames = attribution->restored.items;
    for (size_t low = 0, high = attribution->restored.count - 1; low < high; low++, high--) {
        struct app_frame swapped = frames[low];
        frames[low] = frames[high];
        frames[high] = swapped;
    }
    for (size_t i = 1; i < stack.count; i++)
        vec_push(&attribution->restored, stack.frames[i]);
    stack.frames = attribution->restored.items;
    stack.count = attribution->restored.count;
    return stack;
}

static struct app_stack stack_of(struct attribution *attribution, stack_id id) {
    const struct app_stack *stack = frames_app_stack(attribution->frames, id);
    if (attribution->caller_edges && stack->truncated && stack->count)
        return restore_callers(attribution, stack);
    return *stack;
}

/* 0 for one, and towards 1 for many: 0.25 for two, 0.44 for three, 0.81 for ten. */
static double fan_out_score(uint32_t count) {
    if (count < 2)
        return 0;
    double others = 1 - 1.0 / count;
    return others * others;
}

static double router_strength(const struct attribution *attribution, struct app_frame frame) {
    const struct call_edge *edge = callgraph_edge(attribution->graph, frame.edge);
    return edge->varied && frame.kind != CALL_CALLBACK ? fan_out_score(edge->choices) : 0;
}

static void add_edge_weight(struct attribution *attribution, uint32_t id, double weight) {
    const struct call_edge *edge = callgraph_edge(attribution->graph, id);
    struct edge_weight *sum = &attribution->edges[id];
    if (sum->set != attribution->set)
        *sum = (struct edge_weight){.set = attribution->set};
    sum->total += weight;

    struct function_weight *caller = weight_of(attribution, edge->caller);
    caller->passed += weight;
    caller->passed_squares += weight * (2 * sum->total - weight);
    caller->to_callee = fmax(caller->to_callee, sum->total);
    struct function_weight *callee = weight_of(attribution, edge->callee);
    int order = COMPARE(sum->total, callee->from_caller);
    if (order == 0) {
        function_id best = callgraph_edge(attribution->graph, callee->caller_edge)->caller;
        order = strcmp(frames_function(attribution->frames, best)->name,
                       frames_function(attribution->frames, edge->caller)->name);
    }
    if (order > 0) {
        callee->from_caller = sum->total;
        callee->caller_edge = id;
    }
}

static void add_stack(struct attribution *attribution, struct weighted_stack weighted) {
    struct app_stack stack = stack_of(attribution, weighted.stack);
    size_t last_routed = 0;
    for (size_t i = 1; i < stack.count; i++)
        if (router_strength(attribution, stack.frames[i]) >= attribution->weights->min_dispatch)
            last_routed = i;
    attribution->stack++;
    attribution->total += weighted.weight;
    for (size_t i = 0; i < stack.count; i++) {
        if (!first_on_stack(attribution, stack.frames[i].function))
            continue;
        struct function_weight *weight = weight_of(attribution, stack.frames[i].function);
        weight->total += weighted.weight;
        if (i < last_routed)
            weight->routed += weighted.weight;
        if (stack.frames[i].edge)
            add_edge_weight(attribution, stack.frames[i].edge, weighted.weight);
    }
}

static void add_stacks(struct attribution *attribution, const weighted_stacks *stacks) {
    attribution->set++;
    attribution->total = 0;
    vec_each(stack, stacks)
        add_stack(attribution, *stack);
}

static bool any_truncated(struct attribution *attribution, const weighted_stacks *stacks) {
    vec_each(stack, stacks)
        if (frames_app_stack(attribution->frames, stack->stack)->truncated)
            return true;
    return false;
}

void attribution_begin(struct attribution *attribution, const weighted_stacks *stacks, bool restore) {
    free(TAKE(attribution->caller_edges));
    add_stacks(attribution, stacks);
    if (!restore || !any_truncated(attribution, stacks))
        return;
    size_t count = pool_function_count(attribution->frames->pool);
    attribution->caller_edges = xcalloc(count, sizeof *attribution->caller_edges);
    for (function_id id = 1; id < count; id++) {
        const struct call_node *node = callgraph_node(attribution->graph, id);
        attribution->caller_edges[id] = weight_of(attribution, id)->caller_edge;
        if (!attribution->caller_edges[id] && node->callers == 1)
            attribution->caller_edges[id] = node->caller_edge;
    }
    add_stacks(attribution, stacks);
}

/* What a walk from the root has passed so far. */
struct stack_walk {
    const struct app_stack *stack;
    bool is_request;
    const struct function_info *function; /* of the present frame */
    double handler;                       /* how sure it is that a frame above is a handler */
    double routed_wrapper;                /* `routed` of the frame above, if that only wraps this one */
    bool only_wrappers;                   /* all frames above are */
    double package_shared; /* how many callers the frame has through which the present package was entered */
};

static void measure_call(const struct attribution *attribution, const struct stack_walk *walk, size_t index,
                         double *features) {
    struct app_frame frame = walk->stack->frames[index];
    if (frame.kind == CALL_CALLBACK)
        return;
    const struct call_edge *edge = callgraph_edge(attribution->graph, frame.edge);
    const struct function_info *caller = frames_function(attribution->frames, edge->caller);
    features[FEATURE_ROUTED] = router_strength(attribution, frame);
    features[FEATURE_INTERFACE] = edge->varied ? 0 : fan_out_score(edge->choices);
    features[FEATURE_FRAMEWORK] = frame.kind == CALL_FRAMEWORK || edge->indirect;
    features[FEATURE_AFTER_WRAPPER] = caller->is_app && caller->is_wrapper;
    /* Any C function has many callees of its own, so there it is no sign of a switch. */
    bool has_switch = walk->is_request || callgraph_node(attribution->graph, walk->stack->root)->threads > 1;
    if (has_switch && caller->language != LANGUAGE_NATIVE && !edge->varied)
        features[FEATURE_SWITCH_CASE] = fan_out_score(callgraph_node(attribution->graph, edge->caller)->sole_callees);
}

static void measure_frame(struct attribution *attribution, const struct stack_walk *walk, size_t index,
                          double *features) {
    function_id id = walk->stack->frames[index].function;
    const struct function_info *function = walk->function;
    const struct call_node *node = callgraph_node(attribution->graph, id);
    const struct function_weight *weight = weight_of(attribution, id);
    bool calls_app = index + 1 < walk->stack->count;
    bool starts_thread = walk->only_wrappers && !walk->stack->truncated && !walk->stack->entry;
    measure_call(attribution, walk, index, features);
    features[FEATURE_DEPTH] = log2f(1 + (float)index);
    features[FEATURE_HEIGHT] = log2f((float)(walk->stack->count - index));
    features[FEATURE_HANDLER] = roles_has(function->roles, ROLE_HANDLER);
    features[FEATURE_IN_HANDLER] = walk->handler;
    features[FEATURE_WRAPPER] = (function->is_wrapper || node->passes_request) && calls_app;
    features[FEATURE_PASSES_REQUEST] = index < walk->stack->middleware_count;
    features[FEATURE_FORWARDS] = !calls_app && walk->stack->forwards;
    features[FEATURE_ROUTED] = fmax(features[FEATURE_ROUTED], walk->routed_wrapper);
    features[FEATURE_LOOP] = calls_app && (starts_thread || node->polls);
    features[FEATURE_SHARED] = fan_out_score(node->callers);
    features[FEATURE_SHARED_PACKAGE] = walk->package_shared;
    features[FEATURE_DEPENDENCY] = !callgraph_in_main_module(attribution->graph, id);
    features[FEATURE_INLINED] = function->language == LANGUAGE_NATIVE && !node->has_own_frame;
    if (weight->total > 0) {
        features[FEATURE_COVERAGE] = weight->total / attribution->total;
        features[FEATURE_ROUTES] = weight->routed / weight->total;
        features[FEATURE_LAYER] = weight->to_callee >= attribution->weights->min_layer_share * weight->total;
    }
    /* The inverse Simpson index: n callees with equal parts count as n, and a small one as little. */
    if (calls_app && weight->passed >= attribution->weights->min_layer_share * weight->total && weight->passed > 0 &&
        weight->passed * weight->passed / weight->passed_squares >= attribution->weights->min_spread_callees)
        features[FEATURE_SPREADS] =
            fmin(1, weight->total / weight_of(attribution, walk->stack->frames[0].function)->total);
}

/* How sure it is that the frame itself is a handler or a job. */
static double handler_strength(const struct frame_candidate *candidate) {
    const double *features = candidate->features;
    if (features[FEATURE_HANDLER] > 0)
        return 1;
    return features[FEATURE_WRAPPER] > 0 ? 0 : features[FEATURE_ROUTED];
}

static void enter_frame(const struct attribution *attribution, struct stack_walk *walk, size_t index) {
    function_id id = walk->stack->frames[index].function;
    uint32_t caller_package = index ? walk->function->package : 0;
    walk->function = frames_function(attribution->frames, id);
    if (walk->function->package != caller_package)
        walk->package_shared = fan_out_score(callgraph_node(attribution->graph, id)->callers);
}

/* Fills `best` with the two highest scores, of different functions. */
static void rank_frames(struct attribution *attribution, enum attribution_purpose purpose,
                        const struct app_stack *stack, struct frame_candidate best[2]) {
    struct stack_walk walk = {
        .stack = stack, .is_request = callgraph_is_request(attribution->graph, stack), .only_wrappers = true};
    best[0] = best[1] = (struct frame_candidate){.score = -INFINITY};
    bool dispatched = false;
    for (size_t i = 0; i < stack->count; i++) {
        struct frame_candidate candidate = {.function = stack->frames[i].function};
        enter_frame(attribution, &walk, i);
        measure_frame(attribution, &walk, i, candidate.features);
        for (size_t feature = 0; feature < FRAME_FEATURE_COUNT; feature++)
            candidate.score += attribution->weights->frame[purpose][feature] * candidate.features[feature];
        walk.handler = fmax(walk.handler, handler_strength(&candidate));
        walk.routed_wrapper = candidate.features[FEATURE_ROUTED] * candidate.features[FEATURE_WRAPPER] *
                              candidate.features[FEATURE_LAYER];
        walk.only_wrappers &= walk.function->is_wrapper;
        dispatched |= walk.handler >= attribution->weights->min_dispatch || stack->frames[i].kind == CALL_FRAMEWORK;
        candidate.dispatched = dispatched;
        if (candidate.score > best[0].score) {
            if (candidate.function != best[0].function)
                best[1] = best[0];
            best[0] = candidate;
        } else if (candidate.score > best[1].score && candidate.function != best[0].function) {
            best[1] = candidate;
        }
    }
}

struct attribution_choice attribution_choose(struct attribution *attribution, enum attribution_purpose purpose,
                                             stack_id id) {
    struct app_stack stack = stack_of(attribution, id);
    struct frame_candidate best[2];
    rank_frames(attribution, purpose, &stack, best);
    struct attribution_choice choice = {
        .function = best[0].function, .root = stack.root, .dispatched = best[0].dispatched};
    if (best[1].function && best[0].score - best[1].score <= attribution->weights->runner_up_margin)
        choice.runner_up = best[1].function;
    return choice;
}

void attribution_explain(struct attribution *attribution, enum attribution_purpose purpose, stack_id id,
                         struct buffer *out) {
    struct app_stack stack = stack_of(attribution, id);
    struct frame_candidate best[2];
    rank_frames(attribution, purpose, &stack, best);
    for (size_t i = 0; i < COUNT_OF(best) && best[i].function; i++) {
        buffer_printf(out, "%s%s scores %.1f", i ? "; " : "",
                      frames_function(attribution->frames, best[i].function)->name, best[i].score);
        weights_explain(out, frame_feature_names, attribution->weights->frame[purpose], best[i].features);
    }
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

bool attribution_prefers(struct frames *frames, const struct weighted_stack *a, const struct weighted_stack *b) {
    if (!b)
        return true;
    bool b_truncated = frames_app_stack(frames, b->stack)->truncated;
    if (frames_app_stack(frames, a->stack)->truncated != b_truncated)
        return b_truncated;
    if (a->weight != b->weight)
        return a->weight > b->weight;
    return compare_names(frames, a->stack, b->stack) < 0;
}

/* How many of a stack's functions have the majority of the set's weight. */
static size_t frames_in_majority(struct attribution *attribution, stack_id id) {
    const struct app_stack *stack = frames_app_stack(attribution->frames, id);
    size_t count = 0;
    attribution->stack++;
    for (size_t i = 0; i < stack->count; i++) {
        function_id function = stack->frames[i].function;
        if (first_on_stack(attribution, function) && attribution_weight(attribution, function) > attribution->total / 2)
            count++;
    }
    return count;
}

stack_id attribution_typical_stack(struct attribution *attribution, const weighted_stacks *stacks) {
    const struct weighted_stack *best = NULL;
    size_t best_count = 0;
    vec_each(stack, stacks) {
        size_t count = frames_in_majority(attribution, stack->stack);
        if (count > best_count || (count == best_count && attribution_prefers(attribution->frames, stack, best))) {
            best = stack;
            best_count = count;
        }
    }
    return best ? best->stack : 0;
}
