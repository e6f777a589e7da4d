#include "facts/stacks/layers.h"

#include "facts/stacks/shares.h"

enum { MANY_PARTS = 4 };

struct path {
    const struct callgraph *graph;
    struct code *code;
    const struct branch *all;
};

/* Whether nothing of the program's own but wrappers stands above it. */
static bool starts_thread(const struct path *path, uint32_t at) {
    for (; path->all[at].parent; at = path->all[at].parent) {
        const struct function *above = code_function(path->code, path->all[path->all[at].parent].function);
        if (above->own && !above->wrapper)
            return false;
    }
    return !path->all[at].cut;
}

static bool is_whole_thread(const struct path *path, uint32_t at) {
    return path->all[at].weight >= WHOLE * path->all[branches_root(path->all, at)].weight;
}

static bool is_shared(const struct path *path, uint32_t at) {
    return callgraph_about(path->graph, path->all[at].function)->callers >= SHARED_CALLERS;
}

static bool hands_out(const struct path *path, uint32_t at) {
    const struct branch *branch = &path->all[at];
    double passed_on = 0;
    size_t parts = 0;
    for (uint32_t child = branch->child; child; child = path->all[child].sibling) {
        passed_on += is_shared(path, child) ? 0 : path->all[child].weight;
        parts += path->all[child].weight >= A_PART * branch->weight;
    }
    if (!branch->child || passed_on < MOST * branch->weight)
        return false;
    if (callgraph_about(path->graph, branch->function)->listens || starts_thread(path, at))
        return true;
    return parts >= MANY_PARTS && passed_on >= NEARLY_ALL * branch->weight &&
           path->all[branch->child].weight < MOST * branch->weight && is_whole_thread(path, at);
}

static bool is_recursion(const struct path *path, uint32_t start, uint32_t child) {
    for (uint32_t at = child; at != start;) {
        at = path->all[at].parent;
        if (path->all[at].function == path->all[child].function)
            return true;
    }
    return false;
}

/* The callee that `at` is no more than a layer over; or 0. */
static uint32_t next_layer(const struct path *path, uint32_t start, uint32_t at) {
    uint32_t child = path->all[at].child;
    const struct branch *next = &path->all[child];
    if (!child || next->weight < NEARLY_ALL * path->all[at].weight || next->weight < MOST * path->all[start].weight)
        return 0;
    return is_shared(path, child) || is_recursion(path, start, child) ? 0 : child;
}

struct layer layers_follow(const struct callgraph *graph, const struct branch *all, uint32_t start) {
    struct path path = {graph, callgraph_code(graph), all};
    uint32_t named = start;
    for (uint32_t at = start; at; at = next_layer(&path, start, at)) {
        /* A lambda, or a helper that is inlined everywhere, counts as a part of the function that holds it. */
        if (!code_function(path.code, all[at].function)->closure &&
            callgraph_about(graph, all[at].function)->stands_alone)
            named = at;
        if (hands_out(&path, at))
            return (struct layer){at, true};
    }
    return (struct layer){named, false};
}
