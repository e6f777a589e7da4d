/* Works down from each root. Wherever the weight passes through a place that chooses between functions, all above
 * is plumbing, and each function chosen is looked at in its turn. What can't be divided further is an operation. */
#include "facts/stacks/operations.h"

#include "base/interner.h"
#include "facts/stacks/layers.h"
#include "facts/stacks/shares.h"

enum {
    ROUTER_CHOICES = 3, /* fewer can be one line such as f(g()) */
    SWITCH_CALLEES = 4,
};

/* How the weight came to a branch. */
struct visit {
    uint32_t at;
    bool chosen;        /* some choice was passed */
    bool routed;        /* one of those was between many differently named functions */
    uint32_t choices;   /* of the router that calls this very function, if it is no wrapper; else 0 */
    function_id beside; /* see struct operation */
};

struct finder {
    const struct callgraph *graph;
    struct code *code;
    const struct branch *all;
    VEC(struct visit) pending;
    struct operation *marks; /* by branch: the operation that starts there, if `function` is set */
};

static const struct function *function_at(const struct finder *finder, uint32_t at) {
    return code_function(finder->code, finder->all[at].function);
}

static const struct caller_facts *about(const struct finder *finder, uint32_t at) {
    return callgraph_about(finder->graph, finder->all[at].function);
}

static struct link call_into(const struct finder *finder, uint32_t at) {
    return callgraph_between(finder->graph, finder->all[finder->all[at].parent].function, finder->all[at].function);
}

static bool is_handler(const struct finder *finder, uint32_t at) {
    return code_has_role(function_at(finder, at)->roles, ROLE_HANDLER);
}

static bool in_application(const struct finder *finder, uint32_t at) {
    return callgraph_in_application(finder->graph, finder->all[at].function);
}

static bool is_routed(struct link link) {
    return link.varied && link.choices >= ROUTER_CHOICES;
}

static bool is_chosen(const struct finder *finder, uint32_t at) {
    struct link link = call_into(finder, at);
    return link.indirect || link.choices > 1 || is_handler(finder, at);
}

/* The heaviest child, if it has at least `least`; else 0. */
static uint32_t heavy_child(const struct finder *finder, uint32_t at, double least) {
    uint32_t child = finder->all[at].child;
    return child && finder->all[child].weight >= least ? child : 0;
}

/* Whether the choice that leads to `child` says more than those that `visit` has passed. Inside a handler there are
 * choices too, such as which storage or which encoder, and they must not take its place. */
static bool outranks(const struct finder *finder, const struct visit *visit, uint32_t child) {
    struct link link = call_into(finder, child);
    bool dominant = finder->all[child].weight >= NEARLY_ALL * finder->all[visit->at].weight;
    if (is_handler(finder, child) || !visit->chosen || (function_at(finder, visit->at)->wrapper && link.indirect))
        return true;
    /* Another module may route to the application's functions. Its other choices are its own business. */
    bool at_home = in_application(finder, visit->at) && !function_at(finder, visit->at)->wrapper;
    if (at_home &&
        !(in_application(finder, child) && (is_routed(link) || in_application(finder, finder->all[child].parent))))
        return false;
    if (is_routed(link))
        return link.choices >= visit->choices || dominant;
    return !visit->routed && (dominant || link.indirect || link.choices >= ROUTER_CHOICES);
}

static bool chooses(const struct finder *finder, const struct visit *visit, uint32_t at) {
    double weight = 0;
    for (uint32_t child = finder->all[at].child; child; child = finder->all[child].sibling)
        if (is_chosen(finder, child) && outranks(finder, visit, child))
            weight += finder->all[child].weight;
    return weight > 0 && weight >= MOST * finder->all[at].weight;
}

/* A dispatcher that is written as a switch calls each handler from a line of its own. It shows as a function with
 * many callees of its own, in goroutines that serve others. */
static uint32_t find_switch(const struct finder *finder, const struct visit *visit) {
    const struct caller_facts *root = about(finder, branches_root(finder->all, visit->at));
    /* Any C function has many callees of its own. layers.h tells native loops by how they spread their time. */
    if (visit->choices || function_at(finder, visit->at)->native || !(visit->chosen || root->many || root->serves))
        return 0;
    uint32_t widest = 0;
    uint32_t most = visit->chosen ? SWITCH_CALLEES : SWITCH_CALLEES - 1;
    double least = (visit->chosen ? NEARLY_ALL : MOST) * finder->all[visit->at].weight;
    for (uint32_t at = visit->at; at; at = visit->routed ? 0 : heavy_child(finder, at, least)) {
        if (function_at(finder, at)->module != function_at(finder, visit->at)->module && !in_application(finder, at))
            break;
        if (finder->all[at].child && about(finder, at)->sole_callees >= most) {
            most = about(finder, at)->sole_callees;
            widest = at;
        }
    }
    return widest;
}

/* The first branch from the visit's own, along the heaviest, at which the weight parts among operations; or 0. */
static uint32_t find_parting(const struct finder *finder, const struct visit *visit) {
    const struct branch *start = &finder->all[visit->at];
    const struct function *function = function_at(finder, visit->at);
    if (is_handler(finder, visit->at))
        return 0;
    uint32_t child = heavy_child(finder, visit->at, MOST * start->weight);
    if (!function->own || (function->wrapper && child &&
                           (function_at(finder, child)->wrapper || about(finder, child)->callers < SHARED_CALLERS)))
        return visit->at;
    for (child = start->child; function->wrapper && child; child = finder->all[child].sibling)
        if (is_chosen(finder, child))
            return visit->at;
    for (uint32_t at = visit->at; at;
         at = heavy_child(finder, at, (visit->choices ? NEARLY_ALL : MUCH) * start->weight))
        if (chooses(finder, visit, at))
            return at;
    /* A wrapper is a poor name, so even a lesser part of its weight that goes through a router marks it as plumbing. */
    for (uint32_t at = start->child; function->wrapper && at; at = heavy_child(finder, at, SOME * start->weight))
        if (is_routed(call_into(finder, at)))
            return finder->all[at].parent;
    return 0;
}

static void visit_children(struct finder *finder, const struct visit *from, uint32_t at, uint32_t except, bool cases) {
    function_id handler = 0;
    for (uint32_t child = finder->all[at].child; child && !handler; child = finder->all[child].sibling) {
        uint32_t named = is_chosen(finder, child) || function_at(finder, child)->wrapper ? child : 0;
        while (named && function_at(finder, named)->wrapper)
            named = finder->all[named].child;
        handler = named ? finder->all[named].function : 0;
    }
    for (uint32_t child = finder->all[at].child; child; child = finder->all[child].sibling) {
        struct link link = call_into(finder, child);
        struct visit visit = {.at = child,
                              .chosen = from->chosen || cases || is_chosen(finder, child),
                              .routed = from->routed || is_routed(link),
                              .choices = is_routed(link) && !function_at(finder, child)->wrapper ? link.choices : 0,
                              .beside =
                                  is_chosen(finder, child) || handler == finder->all[child].function ? 0 : handler};
        if (cases)
            visit.choices = MAX(visit.choices, about(finder, at)->sole_callees);
        if (child != except)
            vec_push(&finder->pending, visit);
    }
}

/* Follows the heaviest of the application's own functions down from `at`, while they keep `share` of its weight. */
static uint32_t descend(const struct finder *finder, uint32_t at, double share, bool into_shared) {
    double least = share * finder->all[at].weight;
    uint32_t module = function_at(finder, at)->module;
    uint32_t named = at;
    while ((at = heavy_child(finder, at, least))) {
        bool foreign = function_at(finder, at)->module != module && !in_application(finder, at);
        if (!into_shared && (foreign || about(finder, at)->callers >= SHARED_CALLERS))
            break;
        named = function_at(finder, at)->closure ? named : at;
    }
    return named;
}

static void mark(struct finder *finder, const struct visit *visit, uint32_t at, uint32_t name) {
    const struct branch *root = &finder->all[branches_root(finder->all, at)];
    if (!function_at(finder, name)->own)
        return;
    finder->marks[at] = (struct operation){.function = finder->all[name].function,
                                           .root = root->cut ? 0 : root->function,
                                           .beside = visit->beside,
                                           .chosen = visit->chosen && !root->cut};
}

/* With no choice above it, a goroutine's first function is a fair name only for one loop with one job. */
static uint32_t name_for(const struct finder *finder, const struct visit *visit) {
    const struct branch *root = &finder->all[branches_root(finder->all, visit->at)];
    const struct caller_facts *facts = callgraph_about(finder->graph, root->function);
    bool general = root->cut || facts->many || facts->serves ||
                   about(finder, visit->at)->sole_callees >= ROUTER_CHOICES ||
                   code_has_role(function_at(finder, visit->at)->roles, ROLE_MIDDLEWARE);
    bool named_well = visit->choices || is_handler(finder, visit->at) || (visit->chosen && !root->cut) || !general;
    return named_well ? visit->at : descend(finder, visit->at, NEARLY_ALL, false);
}

static void mark_named(struct finder *finder, const struct visit *visit, uint32_t at, uint32_t name) {
    uint32_t inner = descend(finder, name, MOST, true);
    mark(finder, visit, at, name);
    finder->marks[at].inner = inner == name ? 0 : finder->all[inner].function;
    finder->marks[at].inner_weight = inner == name ? 0 : finder->all[inner].weight;
}

/* All from the visit's branch down to `last` is plumbing, and each of its other callees is looked at in its turn.
 * What plumbing spends in itself is its own operation: a middleware can be the one that is hot. */
static void divide(struct finder *finder, const struct visit *visit, uint32_t last, uint32_t except, bool cases) {
    for (uint32_t at = last, below = except; below != visit->at; below = at, at = finder->all[at].parent) {
        mark(finder, visit, at, at);
        visit_children(finder, visit, at, below, cases && at == last);
    }
}

static void look_at_thread(struct finder *finder, const struct visit *visit) {
    struct layer layer = layers_follow(finder->graph, finder->all, visit->at);
    divide(finder, visit, layer.plumbing ? layer.at : finder->all[layer.at].parent, layer.plumbing ? 0 : layer.at,
           false);
    if (!layer.plumbing)
        mark_named(finder, visit, layer.at, layer.at);
}

static void look_at(struct finder *finder, const struct visit *visit) {
    uint32_t parting = find_parting(finder, visit);
    bool by_switch = !parting && !is_handler(finder, visit->at) && (parting = find_switch(finder, visit));
    if (parting)
        divide(finder, visit, parting, 0, by_switch);
    else if (function_at(finder, visit->at)->native && !visit->choices && !is_handler(finder, visit->at))
        look_at_thread(finder, visit);
    else
        mark_named(finder, visit, visit->at, name_for(finder, visit));
}

static int heaviest_first(const void *left, const void *right, void *code) {
    const struct operation *a = left;
    const struct operation *b = right;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return strcmp(code_function(code, a->function)->name, code_function(code, b->function)->name);
}

/* One function may be reached by several ways. The heaviest of them describes it. */
static struct operations join_marks(struct arena *arena, const struct finder *finder, size_t branches) {
    AUTO_VEC(struct operation) ways = {0};
    for (size_t at = 0; at < branches; at++)
        if (finder->marks[at].function && finder->marks[at].weight > 0)
            vec_push(&ways, finder->marks[at]);
    if (ways.count > 1)
        qsort_r(ways.items, ways.count, sizeof *ways.items, heaviest_first, finder->code);
    AUTO(interner) seen = interner_new();
    struct operations joined = {.items = arena_array(arena, struct operation, ways.count)};
    vec_each(way, &ways) {
        struct operation *operation = &joined.items[interner_add(seen, KEY_OF(way->function))];
        if (!operation->function) {
            joined.items[joined.count++] = *way;
            continue;
        }
        operation->weight += way->weight;
        operation->inner_weight += way->inner == operation->inner ? way->inner_weight : 0;
    }
    qsort_r(joined.items, joined.count, sizeof *joined.items, heaviest_first, finder->code);
    return joined;
}

struct operations operations_find(struct arena *arena, const struct callgraph *graph, const weighted_list *stacks) {
    struct branches tree;
    branches_grow(&tree, graph, stacks);
    AUTO_FREE struct operation *marks = xcalloc(tree.all.count, sizeof *marks);
    struct finder finder = {.graph = graph, .code = callgraph_code(graph), .all = tree.all.items, .marks = marks};
    for (uint32_t root = finder.all[0].child; root; root = finder.all[root].sibling)
        vec_push(&finder.pending, (struct visit){.at = root});
    while (finder.pending.count) {
        struct visit visit = finder.pending.items[--finder.pending.count];
        look_at(&finder, &visit);
    }

    AUTO_FREE uint32_t *marked_above = xcalloc(tree.all.count, sizeof *marked_above);
    for (uint32_t at = 1; at < tree.all.count; at++)
        marked_above[at] = marks[at].function ? at : marked_above[finder.all[at].parent];
    for (size_t i = 0; i < stacks->count; i++)
        marks[marked_above[tree.tips[i]]].weight += stacks->items[i].weight;
    struct operations found = join_marks(arena, &finder, tree.all.count);

    AUTO(interner) positions = interner_new();
    for (size_t i = 0; i < found.count; i++)
        interner_add(positions, KEY_OF(found.items[i].function));
    found.of_stack = arena_array(arena, uint32_t, stacks->count);
    for (size_t i = 0; i < stacks->count; i++)
        found.of_stack[i] = interner_find(positions, KEY_OF(marks[marked_above[tree.tips[i]]].function));
    vec_free(&finder.pending);
    branches_free(&tree);
    return found;
}
