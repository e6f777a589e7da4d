#include "facts/stacks/blame.h"

#include "base/interner.h"
#include "facts/stacks/operations.h"

#define NEARLY_ALL 0.75

enum { LONGEST_CHAIN = 32 };

bool blame_is_request(const struct callgraph *graph, const struct trail *trail) {
    return trail->count > 0 && (trail->entry || code_has_role(trail->roles, ROLE_SERVING) ||
                                (trail->root && callgraph_about(graph, trail->root)->serves));
}

struct texts blame_names(struct arena *arena, const struct pool *pool, stack_id stack) {
    struct stack frames = pool_stack(pool, stack);
    const char **names = arena_array(arena, const char *, frames.depth);
    for (size_t i = 0; i < frames.depth; i++)
        names[i] = pool_function(pool, pool_frame(pool, frames.frames[i])->function);
    return (struct texts){names, frames.depth};
}

bool blame_prefers(struct code *code, const struct weighted *a, const struct weighted *b) {
    if (!b || code_trail(code, a->stack)->cut != code_trail(code, b->stack)->cut)
        return !b || code_trail(code, b->stack)->cut;
    if (a->weight != b->weight)
        return a->weight > b->weight;
    struct stack ours = pool_stack(code_pool(code), a->stack);
    struct stack theirs = pool_stack(code_pool(code), b->stack);
    for (size_t i = 0; ours.depth == theirs.depth && i < ours.depth; i++) {
        int order = strcmp(code_function(code, code_frame_function(code, ours, i))->name,
                           code_function(code, code_frame_function(code, theirs, i))->name);
        if (order)
            return order < 0;
    }
    return ours.depth < theirs.depth;
}

/* The own functions that nearly all of the stacks share, from the leaf's end. */
struct chain {
    function_id links[LONGEST_CHAIN];
    size_t length;
};

static bool follows(const struct trail *trail, const struct chain *chain) {
    for (size_t i = 0; i < chain->length; i++)
        if (i >= trail->count || trail->steps[trail->count - 1 - i].function != chain->links[i])
            return false;
    return true;
}

static struct chain common_chain(struct code *code, const weighted_list *stacks) {
    struct chain chain = {0};
    for (double needed = 0; chain.length < LONGEST_CHAIN;) {
        AUTO(interner) ids = interner_new();
        AUTO_VEC(double) weights = {0};
        function_id best = 0;
        double most = 0;
        vec_each(stack, stacks) {
            const struct trail *trail = code_trail(code, stack->stack);
            if (trail->count <= chain.length || !follows(trail, &chain))
                continue;
            function_id next = trail->steps[trail->count - 1 - chain.length].function;
            double weight = *vec_at(&weights, interner_add(ids, KEY_OF(next))) += stack->weight;
            if (weight > most ||
                (weight == most && strcmp(code_function(code, next)->name, code_function(code, best)->name) < 0)) {
                best = next;
                most = weight;
            }
        }
        if (!best || most < needed)
            break;
        needed = chain.length ? needed : NEARLY_ALL * most;
        chain.links[chain.length++] = best;
    }
    return chain;
}

/* Climbs past helpers: other modules' functions, and those that many callers share, alone or as a package's. */
static function_id first_particular(const struct callgraph *graph, struct chain chain, function_id operation,
                                    uint32_t shared) {
    struct code *code = callgraph_code(graph);
    for (size_t i = 0; i < chain.length; i++)
        if (chain.links[i] == operation)
            chain.length = i + 1;
    size_t at = 0;
    while (at < chain.length && !callgraph_in_application(graph, chain.links[at]) &&
           !(operation && code_function(code, chain.links[at])->module == code_function(code, operation)->module))
        at++;
    if (at == chain.length || (at && code_has_role(code_function(code, chain.links[at])->roles, ROLE_MIDDLEWARE)))
        return chain.links[0];
    while (at + 1 < chain.length) {
        size_t door = at;
        while (door + 1 < chain.length &&
               code_function(code, chain.links[door + 1])->package == code_function(code, chain.links[at])->package)
            door++;
        if (door + 1 < chain.length && callgraph_about(graph, chain.links[door])->callers >= shared)
            at = door + 1;
        else if (callgraph_about(graph, chain.links[at])->callers >= shared)
            at++;
        else
            break;
    }
    return chain.links[at];
}

struct blame blame_stacks(struct arena *arena, const struct callgraph *graph, const weighted_list *stacks,
                          function_id site, enum blame_end end) {
    struct code *code = callgraph_code(graph);
    struct chain chain = common_chain(code, stacks);
    const struct weighted *typical = NULL;
    double total = 0;
    double requests = 0;
    double cut = 0;
    vec_each(stack, stacks) {
        const struct trail *trail = code_trail(code, stack->stack);
        total += stack->weight;
        requests += blame_is_request(graph, trail) ? stack->weight : 0;
        cut += trail->cut ? stack->weight : 0;
        if (follows(trail, &chain) && blame_prefers(code, stack, typical))
            typical = stack;
    }
    AUTO(arena) scratch = arena_new();
    struct operations operations = operations_find(scratch, graph, stacks);
    const struct operation *main = operations.count ? &operations.items[0] : NULL;
    function_id operation = main && main->root && main->weight >= NEARLY_ALL * total ? main->function : 0;
    /* With a handler to fall back on, a second caller is reason enough to climb. An allocation site has value in
     * itself. */
    function_id handler = main && main->chosen ? operation : 0;
    uint32_t shared = handler && end == BLAME_WAIT ? 2 : 3;
    function_id function = chain.length ? first_particular(graph, chain, handler, shared) : site;
    const struct trail *trail = code_trail(code, typical ? typical->stack : 0);
    return (struct blame){
        .function = function ? code_function(code, function)->name : NULL,
        .operation = operation ? code_function(code, operation)->name : NULL,
        .root = trail->root ? code_function(code, trail->root)->name : NULL,
        .entry = trail->entry,
        .operations = operations.count,
        .application = function && callgraph_in_application(graph, function),
        .request = requests > total / 2,
        .cut = cut > total / 2,
        .stack = blame_names(arena, code_pool(code), typical ? typical->stack : 0),
    };
}
