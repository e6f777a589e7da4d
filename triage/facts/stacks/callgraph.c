#include "facts/stacks/callgraph.h"

#include "base/pair_interner.h"

/* One source line or instruction that makes calls. */
struct call_site {
    uint32_t callees;
    uint32_t method; /* the method name of the last callee that was seen */
    bool varied;
};

struct site_edge {
    uint32_t site, edge;
};

struct callgraph_builder {
    struct callgraph *graph;
    struct pair_interner *edges, *site_callees, *site_edge_keys;
    struct interner *site_keys;
    VEC(struct call_site) sites;
    VEC(struct site_edge) site_edges;
    bool *seen; /* by stack */
};

static void add_site(struct callgraph_builder *builder, struct app_caller caller, function_id callee, uint32_t edge) {
    struct frames *frames = builder->graph->frames;
    const struct frame *call = pool_frame(frames->pool, caller.site);
    /* An inlined closure gets a new name wherever it is inlined, so a line is identified by its file, not by its
     * function. */
    uint32_t key[] = {call->file, 0, call->line};
    if (!call->file || !call->line)
        key[1] = caller.function;
    if (!call->line)
        key[2] = (uint32_t)call->address;
    uint32_t id = interner_add(builder->site_keys, KEY_OF(key));
    if (pair_interner_add_new(builder->site_edge_keys, id, edge))
        vec_push(&builder->site_edges, (struct site_edge){id, edge});
    if (!pair_interner_add_new(builder->site_callees, id, callee))
        return;
    struct call_site *site = vec_at(&builder->sites, id);
    const struct function_info *function = frames_function(frames, callee);
    uint32_t method = function->is_closure ? function->parent : function->method;
    if (site->callees > 0 && site->method != method)
        site->varied = true;
    site->method = method;
    site->callees++;
}

/* Returns the edge that leads to the frame. */
static uint32_t add_call(struct callgraph_builder *builder, struct app_caller caller, struct app_frame callee) {
    struct callgraph *graph = builder->graph;
    struct call_node *node = &graph->nodes[callee.function];
    if (!callee.inlined)
        node->has_own_frame = true;
    if (!caller.function)
        return 0;
    uint32_t id = pair_interner_add(builder->edges, caller.function, callee.function);
    bool recursive = caller.function == callee.function;
    if (id == graph->edges.count) {
        vec_push(&graph->edges, (struct call_edge){.caller = caller.function, .callee = callee.function});
        if (!recursive && frames_function(graph->frames, caller.function)->is_app) {
            node->callers++;
            node->caller_edge = id;
        }
    }
    if (callee.kind == CALL_CALLBACK || recursive)
        return id;
    if (callee.kind == CALL_FRAMEWORK || frames_function(graph->frames, callee.function)->is_closure)
        vec_at(&graph->edges, id)->indirect = true;
    if (caller.site || callee.kind == CALL_FRAMEWORK)
        add_site(builder, caller, callee.function, id);
    return id;
}

/* Whether the stack's innermost application frame reads from a connection. */
static bool reads_connection(struct frames *frames, stack_id id) {
    struct stack stack = pool_stack(frames->pool, id);
    const struct wait_reason *outermost = NULL;
    for (size_t depth = 0; depth < stack.depth && !frames_function_at(frames, stack, depth)->is_app; depth++) {
        const struct wait_reason *wait = function_table_wait(frames->functions, stack.frames[depth]);
        if (wait)
            outermost = wait;
    }
    return outermost && outermost->class == WAIT_PEER;
}

static void add_stack(struct callgraph *graph, stack_id id) {
    const struct app_stack *stack = frames_app_stack(graph->frames, id);
    if (stack->count == 0)
        return;
    function_id last = frames_app_frame(graph->frames, stack, stack->count - 1).function;
    if (frames_function(graph->frames, last)->language == LANGUAGE_NATIVE && !graph->nodes[last].polls)
        graph->nodes[last].polls = reads_connection(graph->frames, id);
    for (size_t i = 0; i < stack->middleware_count; i++)
        graph->nodes[frames_app_frame(graph->frames, stack, i).function].passes_request = true;
}

/* Counts the threads that start at each root of a snapshot, and finds the roots that serve connections. */
static void count_roots(struct callgraph *graph, const struct profile *profile) {
    AUTO_FREE uint64_t *by_root = xcalloc(pool_function_count(profile->pool), sizeof *by_root);
    for (size_t i = 0; i < profile->samples.count; i++) {
        stack_id id = profile->samples.items[i].stack;
        const struct app_stack *stack = frames_app_stack(graph->frames, id);
        struct call_node *root = &graph->nodes[stack->root];
        by_root[stack->root] += (uint64_t)profile_values(profile, i)[profile->default_type];
        root->threads = MAX(root->threads, (uint32_t)MIN(by_root[stack->root], UINT32_MAX));
        /* A read deep in a stack is a call to another service. Near the root, it receives requests. */
        bool near_root = (double)stack->count <= graph->frames->weights->max_loop_depth + 1;
        if (profile->kind == PROFILE_GOROUTINE && near_root && reads_connection(graph->frames, id))
            root->serves = true;
    }
}

/* A method's type, or the function that a closure is defined in. */
static uint32_t family_of(const struct function_info *function) {
    return function->is_method ? function->owner : function->parent;
}

static bool passes_router(const struct callgraph *graph, const struct app_stack *stack) {
    for (size_t i = 1; i < stack->count; i++)
        if (callgraph_edge(graph, frames_app_frame(graph->frames, stack, i).edge)->varied)
            return true;
    return false;
}

/* A connection's goroutine may start another for each request, in one of its closures or in a method of the same type.
 * Such a root serves requests too, if its stacks pass through a router. */
static void find_request_roots(struct callgraph *graph, const bool *seen) {
    const struct pool *pool = graph->frames->pool;
    AUTO_VEC(bool) serving_families = {0};
    for (function_id id = 1; id < pool_function_count(pool); id++)
        if (graph->nodes[id].serves && frames_function(graph->frames, id)->is_app)
            *vec_at(&serving_families, family_of(frames_function(graph->frames, id))) = true;
    for (stack_id id = 0; serving_families.count && id < pool_stack_count(pool); id++) {
        if (!seen[id])
            continue;
        const struct app_stack *stack = frames_app_stack(graph->frames, id);
        const struct function_info *root = frames_function(graph->frames, stack->root);
        if (root->is_app && *vec_at(&serving_families, family_of(root)) && passes_router(graph, stack))
            graph->nodes[stack->root].serves = true;
    }
}

static void find_main_module(struct callgraph *graph) {
    AUTO_VEC(size_t) sizes = {0};
    for (function_id id = 1; id < pool_function_count(graph->frames->pool); id++)
        if (graph->nodes[id].callers)
            *vec_at(&sizes, frames_function(graph->frames, id)->module) += 1;
    for (uint32_t module = 0; module < sizes.count; module++) {
        int order = COMPARE(sizes.items[module], sizes.items[graph->main_module]);
        if (order == 0)
            order =
                strcmp(frames_name_part(graph->frames, graph->main_module), frames_name_part(graph->frames, module));
        if (order > 0)
            graph->main_module = module;
    }
}

static void finish(struct callgraph_builder *builder) {
    struct callgraph *graph = builder->graph;
    vec_each(use, &builder->site_edges) {
        const struct call_site *site = vec_at(&builder->sites, use->site);
        struct call_edge *edge = vec_at(&graph->edges, use->edge);
        edge->fan_out = MAX(edge->fan_out, callgraph_many(site->callees));
        if (site->varied)
            edge->varied = true;
    }
    for (function_id id = 1; id < pool_function_count(graph->frames->pool); id++)
        if (graph->nodes[id].callers == 1 && !frames_function(graph->frames, id)->is_closure)
            graph->nodes[callgraph_edge(graph, graph->nodes[id].caller_edge)->caller].sole_callees++;
    find_main_module(graph);
    find_request_roots(graph, builder->seen);
}

static void builder_free(struct callgraph_builder *builder) {
    pair_interner_free(builder->edges);
    pair_interner_free(builder->site_callees);
    pair_interner_free(builder->site_edge_keys);
    interner_free(builder->site_keys);
    vec_free(&builder->sites);
    vec_free(&builder->site_edges);
    free(builder->seen);
}

static void callgraph_free(void *object) {
    struct callgraph *graph = object;
    vec_free(&graph->edges);
}

struct callgraph *callgraph_new(struct arena *arena, struct frames *frames, struct profile *const *profiles,
                                size_t count) {
    const struct pool *pool = frames->pool;
    struct callgraph *graph = arena_one(arena, struct callgraph);
    graph->frames = frames;
    graph->nodes = arena_array(arena, struct call_node, pool_function_count(pool));
    arena_defer(arena, callgraph_free, graph);
    struct callgraph_builder builder = {.graph = graph,
                                        .edges = pair_interner_new(),
                                        .site_callees = pair_interner_new(),
                                        .site_edge_keys = pair_interner_new(),
                                        .site_keys = interner_new(),
                                        .seen = xcalloc(pool_stack_count(pool), sizeof(bool))};
    pair_interner_add(builder.edges, 0, 0);
    vec_push(&graph->edges, (struct call_edge){0});
    for (size_t i = 0; i < count; i++) {
        vec_each(sample, &profiles[i]->samples) {
            if (!builder.seen[sample->stack])
                add_stack(graph, sample->stack);
            builder.seen[sample->stack] = true;
        }
        if (profiles[i]->kind == PROFILE_GOROUTINE || profiles[i]->kind == PROFILE_THREAD)
            count_roots(graph, profiles[i]);
    }
    for (size_t id = 0; id < frames->app_frames.count; id++) {
        struct app_frame *frame = &frames->app_frames.items[id];
        frame->edge = add_call(&builder, frames->app_callers.items[id], *frame);
    }
    finish(&builder);
    builder_free(&builder);
    return graph;
}

bool callgraph_in_main_module(const struct callgraph *graph, function_id id) {
    const struct function_info *function = frames_function(graph->frames, id);
    return function->language == LANGUAGE_NATIVE || function->module == graph->main_module ||
           function->module == graph->frames->functions->main_package;
}

bool callgraph_is_request(const struct callgraph *graph, const struct app_stack *stack) {
    if (stack->count == 0)
        return false;
    if (stack->entry || roles_has(stack->roles, ROLE_SERVING) || roles_has(stack->roles, ROLE_HANDLER))
        return true;
    return stack->root && graph->nodes[stack->root].serves;
}
