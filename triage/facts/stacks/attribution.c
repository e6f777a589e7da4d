#include "facts/stacks/attribution.h"

#include <math.h>

#include "os/parallel.h"

/* A weighted sum of features, as it is being added up. */
struct frame_score {
    const double *weights;
    double sum;
    double *features; /* if not NULL, the features are recorded here, for an explanation */
};

/* The part of a frame's score that depends only on its function and on the set. It is cached for each function. */
struct function_score {
    uint32_t set_serial;
    enum attribution_purpose purpose;
    double sum;
    double shared; /* the feature of that name */
    uint32_t package;
    bool is_handler, is_wrapper, passes_request, polls, is_layer, spreads;
};

struct attribution {
    const struct stack_set *set;
    const struct callgraph *graph;
    struct frames *frames;
    const struct weights *weights;
    struct function_score *functions; /* by function */
    struct set_stack_buffer buffer;
    VEC(float) log2; /* by its argument */
};

static void attribution_free(void *object) {
    struct attribution *attribution = object;
    stack_set_free_buffer(&attribution->buffer);
    vec_free(&attribution->log2);
}

struct attribution *attribution_new(struct arena *arena, const struct stack_set *set) {
    struct attribution *attribution = arena_one(arena, struct attribution);
    *attribution = (struct attribution){
        .set = set,
        .graph = set->graph,
        .frames = set->frames,
        .weights = set->frames->weights,
        .functions = arena_array(arena, struct function_score, set->frames->functions->count),
    };
    arena_defer(arena, attribution_free, attribution);
    return attribution;
}

static inline void add_feature(struct frame_score *score, enum frame_feature feature, double value) {
    score->sum += score->weights[feature] * value;
    if (score->features)
        score->features[feature] = value;
}

/* Whether the function passes most of its weight on, to many callees. They are counted by the inverse Simpson index: n
 * callees with equal weights count as n, and a light one counts as little. */
static bool spreads_weight(const struct weights *weights, const struct call_weights *calls, double weight) {
    if (calls->sum <= 0 || calls->sum < weights->min_layer_share * weight)
        return false;
    return calls->sum * calls->sum / calls->sum_squares >= weights->min_spread_callees;
}

/* `features` may be NULL. */
static struct function_score score_function(const struct attribution *attribution, enum attribution_purpose purpose,
                                            function_id id, double *features) {
    const struct stack_set *set = attribution->set;
    const struct function_info *function = frames_function(attribution->frames, id);
    const struct call_node *node = callgraph_node(attribution->graph, id);
    const struct call_weights *calls = &set->calls[id];
    double weight = stack_set_weight(set, id);
    struct function_score result = {
        .set_serial = set->serial,
        .purpose = purpose,
        .shared = callgraph_many(node->callers),
        .package = function->package,
        .is_handler = roles_has(function->roles, ROLE_HANDLER),
        .is_wrapper = function->is_wrapper,
        .passes_request = node->passes_request,
        .polls = node->polls,
        .is_layer = weight > 0 && calls->max_callee >= attribution->weights->min_layer_share * weight,
        .spreads = spreads_weight(attribution->weights, calls, weight),
    };
    struct frame_score score = {.weights = attribution->weights->frame[purpose], .features = features};
    if (weight > 0) {
        add_feature(&score, FEATURE_COVERAGE, weight / set->weight);
        add_feature(&score, FEATURE_ROUTES, calls->routed / weight);
    }
    add_feature(&score, FEATURE_HANDLER, result.is_handler);
    add_feature(&score, FEATURE_LAYER, result.is_layer);
    add_feature(&score, FEATURE_SHARED, result.shared);
    add_feature(&score, FEATURE_DEPENDENCY, !callgraph_in_main_module(attribution->graph, id));
    add_feature(&score, FEATURE_INLINED, function->language == LANGUAGE_NATIVE && !node->has_own_frame);
    result.sum = score.sum;
    return result;
}

static const struct function_score *cached_function_score(struct attribution *attribution,
                                                          enum attribution_purpose purpose, function_id id) {
    struct function_score *cached = &attribution->functions[id];
    if (cached->set_serial != attribution->set->serial || cached->purpose != purpose)
        *cached = score_function(attribution, purpose, id, NULL);
    return cached;
}

/* A walk down one stack from its root, and what it has passed so far. */
struct stack_walk {
    const struct set_stack *stack;
    enum attribution_purpose purpose;
    bool may_have_switch;  /* the stack serves a request, or is one of a pool of workers */
    bool only_wrappers;    /* all the frames above are wrappers */
    bool dispatched;       /* see struct attribution_choice */
    uint32_t package;      /* of the frame above */
    double package_shared; /* `shared` of the frame through which that package was entered */
    double in_handler;     /* how certain it is that a frame above is a handler */
    double routed_wrapper; /* `routed` of the frame above, if that only wraps the next one */
};

static struct stack_walk start_walk(struct attribution *attribution, enum attribution_purpose purpose,
                                    const struct set_stack *stack) {
    while (attribution->log2.count <= stack->count)
        vec_push(&attribution->log2, log2f((float)attribution->log2.count));
    const struct call_node *root = callgraph_node(attribution->graph, stack->root);
    /* A restored stack has a root that its application stack lacks. */
    bool is_request = callgraph_is_request(attribution->graph, stack->app) || (stack->root && root->serves);
    return (struct stack_walk){
        .stack = stack,
        .purpose = purpose,
        .may_have_switch = is_request || root->threads > 1,
        .only_wrappers = true,
    };
}

/* Adds the features of the call that leads to the frame. */
static inline void add_call_features(const struct attribution *attribution, const struct stack_walk *walk,
                                     struct app_frame frame, struct frame_score *score) {
    const struct call_edge *edge = callgraph_edge(attribution->graph, frame.edge);
    const struct function_info *caller = frames_function(attribution->frames, edge->caller);
    if (frame.kind == CALL_FRAMEWORK || edge->indirect)
        add_feature(score, FEATURE_FRAMEWORK, 1);
    if (caller->is_app && caller->is_wrapper)
        add_feature(score, FEATURE_AFTER_WRAPPER, 1);
    if (edge->varied)
        return;
    add_feature(score, FEATURE_INTERFACE, edge->fan_out);
    /* Most C functions have several callees that nothing else calls, so there it is no sign of a switch. */
    if (walk->may_have_switch && caller->language != LANGUAGE_NATIVE)
        add_feature(score, FEATURE_SWITCH_CASE,
                    callgraph_many(callgraph_node(attribution->graph, edge->caller)->sole_callees));
}

/* Returns the score of the walk's next frame, which is at `index`, and moves the walk past it. If `features` is not
 * NULL, those that score_function does not cover are recorded there. */
__attribute__((always_inline)) static inline double
score_next_frame(struct attribution *attribution, struct stack_walk *walk, size_t index, double *features) {
    const struct set_stack *stack = walk->stack;
    struct app_frame frame = stack->frames[index];
    const struct function_score *function = cached_function_score(attribution, walk->purpose, frame.function);
    bool calls_app = index + 1 < stack->count;
    bool wraps = calls_app && (function->is_wrapper || function->passes_request);
    bool starts_thread = walk->only_wrappers && !stack->app->truncated && !stack->app->entry;
    double routed = MAX(callgraph_router_strength(attribution->graph, frame), walk->routed_wrapper);
    if (function->package != walk->package)
        walk->package_shared = function->shared;

    struct frame_score score = {attribution->weights->frame[walk->purpose], function->sum, features};
    add_feature(&score, FEATURE_DEPTH, attribution->log2.items[index + 1]);
    add_feature(&score, FEATURE_HEIGHT, attribution->log2.items[stack->count - index]);
    add_feature(&score, FEATURE_ROUTED, routed);
    add_feature(&score, FEATURE_IN_HANDLER, walk->in_handler);
    add_feature(&score, FEATURE_SHARED_PACKAGE, walk->package_shared);
    if (frame.kind != CALL_CALLBACK)
        add_call_features(attribution, walk, frame, &score);
    if (wraps)
        add_feature(&score, FEATURE_WRAPPER, 1);
    if (index < stack->app->middleware_count)
        add_feature(&score, FEATURE_PASSES_REQUEST, 1);
    if (!calls_app && stack->app->forwards)
        add_feature(&score, FEATURE_FORWARDS, 1);
    if (calls_app && (starts_thread || function->polls))
        add_feature(&score, FEATURE_LOOP, 1);
    if (calls_app && function->spreads) {
        double share_of_thread = stack_set_weight(attribution->set, frame.function) /
                                 stack_set_weight(attribution->set, stack->frames[0].function);
        add_feature(&score, FEATURE_SPREADS, share_of_thread < 1 ? share_of_thread : 1);
    }

    if (function->is_handler)
        walk->in_handler = 1;
    else if (!wraps)
        walk->in_handler = MAX(walk->in_handler, routed);
    walk->routed_wrapper = wraps && function->is_layer ? routed : 0;
    walk->package = function->package;
    if (!function->is_wrapper)
        walk->only_wrappers = false;
    if (walk->in_handler >= attribution->weights->min_dispatch || frame.kind == CALL_FRAMEWORK)
        walk->dispatched = true;
    return score.sum;
}

struct frame_candidate {
    function_id function; /* 0: none */
    size_t index;
    double score;
    bool dispatched;
};

/* The two frames with the highest scores that have different functions. */
struct frame_ranking {
    struct frame_candidate first, second;
};

static struct frame_ranking rank_frames(struct attribution *attribution, enum attribution_purpose purpose,
                                        const struct set_stack *stack) {
    struct stack_walk walk = start_walk(attribution, purpose, stack);
    struct frame_ranking best = {.first.score = -INFINITY, .second.score = -INFINITY};
    for (size_t i = 0; i < stack->count; i++) {
        double score = score_next_frame(attribution, &walk, i, NULL);
        struct frame_candidate candidate = {stack->frames[i].function, i, score, walk.dispatched};
        if (score > best.first.score) {
            if (candidate.function != best.first.function)
                best.second = best.first;
            best.first = candidate;
        } else if (score > best.second.score && candidate.function != best.first.function) {
            best.second = candidate;
        }
    }
    return best;
}

struct attribution_choice attribution_choose(struct attribution *attribution, enum attribution_purpose purpose,
                                             stack_id id) {
    struct set_stack stack = stack_set_stack(attribution->set, &attribution->buffer, id);
    struct frame_ranking best = rank_frames(attribution, purpose, &stack);
    struct attribution_choice choice = {
        .function = best.first.function, .root = stack.root, .dispatched = best.first.dispatched};
    if (best.second.function && best.first.score - best.second.score <= attribution->weights->runner_up_margin)
        choice.runner_up = best.second.function;
    return choice;
}

struct choice_task {
    struct attribution *attribution;
    enum attribution_purpose purpose;
    const weighted_stacks *stacks;
    struct attribution_choice *choices;
};

static void choose_in_part(void *context, struct parallel_part part) {
    const struct choice_task *task = context;
    AUTO(arena) scratch = arena_new();
    struct attribution *attribution = task->attribution;
    if (part.index > 0)
        attribution = attribution_new(scratch, attribution->set); /* for this thread's caches */
    for (size_t i = part.begin; i < part.end; i++)
        task->choices[i] = attribution_choose(attribution, task->purpose, task->stacks->items[i].stack);
}

void attribution_choose_all(struct attribution *attribution, enum attribution_purpose purpose,
                            const weighted_stacks *stacks, struct attribution_choice *choices) {
    enum { MIN_STACKS_PER_THREAD = 1000 };
    struct choice_task task = {attribution, purpose, stacks, choices};
    parallel_for(stacks->count, MIN_STACKS_PER_THREAD, choose_in_part, &task);
}

/* Walks the stack again as far as the candidate, and this time records its features. */
static void explain_candidate(struct attribution *attribution, enum attribution_purpose purpose,
                              const struct set_stack *stack, struct frame_candidate candidate, struct buffer *out) {
    double features[FRAME_FEATURE_COUNT] = {0};
    struct stack_walk walk = start_walk(attribution, purpose, stack);
    for (size_t i = 0; i <= candidate.index; i++)
        score_next_frame(attribution, &walk, i, i == candidate.index ? features : NULL);
    score_function(attribution, purpose, candidate.function, features);
    buffer_printf(out, "%s scores %.1f", frames_function(attribution->frames, candidate.function)->name,
                  candidate.score);
    weights_explain(out, frame_feature_names, attribution->weights->frame[purpose], features);
}

void attribution_explain(struct attribution *attribution, enum attribution_purpose purpose, stack_id id,
                         struct buffer *out) {
    struct set_stack stack = stack_set_stack(attribution->set, &attribution->buffer, id);
    struct frame_ranking best = rank_frames(attribution, purpose, &stack);
    if (best.first.function)
        explain_candidate(attribution, purpose, &stack, best.first, out);
    if (best.second.function) {
        buffer_add_text(out, "; ");
        explain_candidate(attribution, purpose, &stack, best.second, out);
    }
}
