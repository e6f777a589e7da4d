/* The cause graph: `resources` in the rule files. An edge says that trouble in one resource can cause trouble in
 * another, and what evidence the two findings must share. root_cause.h applies it. */
#pragma once

#include "engine/rule.h"

/* What an edge's condition can use of the cause or the effect. A column that the finding's table lacks is missing. */
struct finding_facts {
    const char *rule, *culprit, *wait;
    bool own, request;
    double growth, share;
    struct texts stack;
};

struct cause_edge {
    const struct resource *effect;
    const struct expr *when;
};

struct resource {
    const char *name;
    const struct yaml_node *kinds; /* the kinds of finding that belong to it, unless their rule names a resource */
    double rank;
    struct cause_edge *edges;
    size_t edge_count;
};

struct cause_graph {
    struct resource *resources;
    size_t count;
};

/* The graph is allocated in the scope's arena, and borrows `sources`, which has a map for each resource. */
struct error *cause_graph_compile(const struct expr_scope *scope, const struct yaml_node *const *sources, size_t count,
                                  struct cause_graph *graph) MUST_USE;

/* Sets the rule's resource: the one that it names, or else the one that lists its kind, or else NULL. */
struct error *cause_graph_place(const struct cause_graph *graph, struct rule *rule) MUST_USE;
