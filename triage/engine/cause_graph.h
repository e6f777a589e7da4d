/* Which resource can cause trouble in which, and on what shared evidence: `resources` in the rule files. */
#pragma once

#include "engine/rule.h"

/* One of two findings, for the conditions of edges. Those of its row's columns that the table lacks are missing. */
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
    const struct yaml_node *kinds; /* of the findings that belong to it unless their rule says otherwise */
    double rank;
    struct cause_edge *edges;
    size_t edge_count;
};

struct cause_graph {
    struct resource *resources;
    size_t count;
};

/* It lives in the scope's arena, and borrows `sources`: one map for each resource. */
struct error *cause_graph_compile(const struct expr_scope *scope, const struct yaml_node *const *sources, size_t count,
                                  struct cause_graph *graph) MUST_USE;

/* Sets the rule's resource: the one that it names, or else that of its kind, or else NULL. */
struct error *cause_graph_place(const struct cause_graph *graph, struct rule *rule) MUST_USE;
