#include "facts/stacks/callgraph.h"

#include "base/pairs.h"

struct site {
    uint32_t choices, method;
    bool varied;
};

struct site_use {
    uint32_t site, edge;
};

struct callgraph {
    struct code *code;
    struct caller_facts *about; /* by function */
    struct interner *site_keys;
    struct pairs *calls, *edge_keys, *choice_keys, *use_keys;
    VEC(struct link) edges;
    VEC(struct site) sites;
    VEC(struct site_use) uses;
    uint32_t main_module;
};

static void callgraph_free(void *object) {
    struct callgraph *graph = object;
    interner_free(graph->site_keys);
    pairs_free(graph->calls);
    pairs_free(graph->edge_keys);
    pairs_free(graph->choice_keys);
    pairs_free(graph->use_keys);
    vec_free(&graph->edges);
    vec_free(&graph->sites);
    vec_free(&graph->uses);
}

static void add_choice(struct callgraph *graph, struct step caller, function_id callee, uint32_t edge) {
    /* An inlined closure has a name for each place, so a line is known by its file where possible. */
    const struct frame *call = pool_frame(code_pool(graph->code), caller.call);
    bool by_file = call->file && call->line;
    uint32_t place[] = {by_file ? call->file : 0, by_file ? 0 : caller.function,
                        call->line ? call->line : (uint32_t)call->address};
    uint32_t id = interner_add(graph->site_keys, KEY_OF(place));
    if (pairs_is_new(graph->use_keys, id, edge))
        vec_push(&graph->uses, (struct site_use){id, edge});
    if (!pairs_is_new(graph->choice_keys, id, callee))
        return;
    struct site *site = vec_at(&graph->sites, id);
    const struct function *function = code_function(graph->code, callee);
    uint32_t method = function->closure ? function->parent : function->method;
    site->varied |= site->choices++ > 0 && site->method != method;
    site->method = method;
}

static void add_call(struct callgraph *graph, struct step caller, struct step callee) {
    graph->about[callee.function].stands_alone |= !callee.inlined;
    uint32_t edge = pairs_add(graph->edge_keys, caller.function, callee.function);
    if (edge == graph->edges.count && caller.function != callee.function &&
        code_function(graph->code, caller.function)->own) {
        graph->about[callee.function].callers++;
        graph->about[callee.function].caller = caller.function;
    }
    struct link *link = vec_at(&graph->edges, edge);
    if (callee.approach == APPROACH_CALLBACK || caller.function == callee.function)
        return;
    link->indirect |= callee.approach == APPROACH_FRAMEWORK || code_function(graph->code, callee.function)->closure;
    if (caller.call || callee.approach == APPROACH_FRAMEWORK)
        add_choice(graph, caller, callee.function, edge);
}

/* Most calls have been seen before in just this way, and then cost one look-up. */
static bool is_new_call(struct callgraph *graph, struct step caller, struct step callee) {
    uint32_t from = caller.call ? (uint32_t)caller.call << 1 | 1 : caller.function << 1;
    return pairs_is_new(graph->calls, from, callee.function << 3 | (uint32_t)callee.approach << 1 | callee.inlined);
}

static bool reads_connection(struct code *code, stack_id id) {
    struct stack stack = pool_stack(code_pool(code), id);
    const struct wait *outermost = NULL;
    for (size_t i = 0; i < stack.depth && !code_function(code, code_frame_function(code, stack, i))->own; i++) {
        const struct wait *wait = code_wait(code, code_frame_function(code, stack, i));
        outermost = wait ? wait : outermost;
    }
    return outermost && outermost->class == WAIT_PEER;
}

static void add_trail(struct callgraph *graph, stack_id id) {
    const struct trail *trail = code_trail(graph->code, id);
    if (!trail->count)
        return;
    function_id last = trail->steps[trail->count - 1].function;
    if (code_function(graph->code, last)->native && !graph->about[last].listens)
        graph->about[last].listens = reads_connection(graph->code, id);
    graph->about[trail->steps[0].function].stands_alone |= !trail->steps[0].inlined;
    if (trail->root && trail->root != trail->steps[0].function)
        add_call(graph, (struct step){.function = trail->root}, trail->steps[0]);
    for (size_t i = 1; i < trail->count; i++)
        if (is_new_call(graph, trail->steps[i - 1], trail->steps[i]))
            add_call(graph, trail->steps[i - 1], trail->steps[i]);
}

static void add_goroutines(struct callgraph *graph, const struct profile *profile) {
    AUTO_FREE int64_t *by_root = xcalloc(pool_function_count(profile->pool), sizeof *by_root);
    for (size_t i = 0; i < profile->samples.count; i++) {
        stack_id stack = profile->samples.items[i].stack;
        const struct trail *trail = code_trail(graph->code, stack);
        by_root[trail->root] = profile_sum(by_root[trail->root], profile_values(profile, i)[profile->default_type]);
        graph->about[trail->root].many |= by_root[trail->root] > 1;
        /* Deep down, a read is a call to another service. Near the root, it is where requests come from. */
        graph->about[trail->root].serves |= trail->count <= 4 && reads_connection(graph->code, stack);
    }
}

static uint32_t family_of(const struct function *function) {
    return function->has_type ? function->owner : function->parent;
}

/* A connection's goroutine may start another for each request, in a closure of its own or a method of its type. */
static void spread_serving(struct callgraph *graph, const bool *seen) {
    AUTO_VEC(bool) serving = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (stack_id id = 0; id < pool_stack_count(code_pool(graph->code)); id++) {
            const struct trail *trail = seen[id] ? code_trail(graph->code, id) : NULL;
            if (!trail || !code_function(graph->code, trail->root)->own)
                continue;
            bool *family = vec_at(&serving, family_of(code_function(graph->code, trail->root)));
            struct caller_facts *root = &graph->about[trail->root];
            *family |= pass == 0 && root->serves;
            for (size_t i = 1; pass == 1 && *family && !root->serves && i < trail->count; i++)
                root->serves |= callgraph_between(graph, trail->steps[i - 1].function, trail->steps[i].function).varied;
        }
    }
}

static void summarise(struct callgraph *graph) {
    vec_each(use, &graph->uses) {
        const struct site *site = &graph->sites.items[use->site];
        struct link *link = &graph->edges.items[use->edge];
        link->choices = MAX(link->choices, site->choices);
        link->varied |= site->varied;
    }
    AUTO_VEC(size_t) module_sizes = {0};
    for (function_id id = 1; id < pool_function_count(code_pool(graph->code)); id++) {
        if (graph->about[id].callers == 1 && !code_function(graph->code, id)->closure)
            graph->about[graph->about[id].caller].sole_callees++;
        if (graph->about[id].callers)
            ++*vec_at(&module_sizes, code_function(graph->code, id)->module);
    }
    for (uint32_t module = 0; module < module_sizes.count; module++) {
        size_t most = module_sizes.items[graph->main_module];
        if (module_sizes.items[module] > most ||
            (module_sizes.items[module] == most &&
             strcmp(code_part(graph->code, module), code_part(graph->code, graph->main_module)) < 0))
            graph->main_module = module;
    }
}

struct callgraph *callgraph_new(struct arena *arena, struct code *code, struct profile *const *profiles, size_t count) {
    const struct pool *pool = code_pool(code);
    struct callgraph *graph = arena_one(arena, struct callgraph);
    *graph = (struct callgraph){.code = code,
                                .about = arena_array(arena, struct caller_facts, pool_function_count(pool)),
                                .calls = pairs_new(),
                                .edge_keys = pairs_new(),
                                .site_keys = interner_new(),
                                .choice_keys = pairs_new(),
                                .use_keys = pairs_new()};
    arena_defer(arena, callgraph_free, graph);
    AUTO_FREE bool *seen = xcalloc(pool_stack_count(pool), sizeof *seen);
    for (size_t i = 0; i < count; i++) {
        vec_each(sample, &profiles[i]->samples) {
            if (!seen[sample->stack])
                add_trail(graph, sample->stack);
            seen[sample->stack] = true;
        }
        if (profiles[i]->kind == PROFILE_GOROUTINE)
            add_goroutines(graph, profiles[i]);
    }
    summarise(graph);
    spread_serving(graph, seen);
    return graph;
}

struct code *callgraph_code(const struct callgraph *graph) {
    return graph->code;
}

struct link callgraph_between(const struct callgraph *graph, function_id caller, function_id callee) {
    uint32_t edge = pairs_find(graph->edge_keys, caller, callee);
    return edge == INTERNER_ABSENT ? (struct link){0} : graph->edges.items[edge];
}

const struct caller_facts *callgraph_about(const struct callgraph *graph, function_id function) {
    return &graph->about[function];
}

bool callgraph_in_application(const struct callgraph *graph, function_id function) {
    const struct function *about = code_function(graph->code, function);
    return about->native || about->module == graph->main_module ||
           strcmp(code_part(graph->code, about->module), "main") == 0;
}
