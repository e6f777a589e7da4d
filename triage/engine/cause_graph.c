#include "engine/cause_graph.h"

#include "base/text.h"

static const struct schema_column finding_columns[] = {
    COLUMN(finding_facts, rule, TYPE_TEXT, "its rule's id"),
    COLUMN(finding_facts, culprit, TYPE_FUNCTION, "its culprit"),
    COLUMN(finding_facts, stack, TYPE_STACK, "its stack"),
    COLUMN(finding_facts, growth, TYPE_MEASURE, "the highest value of its trend less the lowest"),
    COLUMN(finding_facts, wait, TYPE_TEXT, "its row's `wait`"),
    COLUMN(finding_facts, own, TYPE_BOOLEAN, "its row's `own`"),
    COLUMN(finding_facts, request, TYPE_BOOLEAN, "its row's `request`"),
    COLUMN(finding_facts, share, TYPE_SHARE, "its row's `share`"),
    {0},
};

static const struct schema finding_schema = {"finding", "one of two findings", sizeof(struct finding_facts),
                                             finding_columns};

static struct error *find_resource(const struct cause_graph *graph, const struct yaml_node *name,
                                   const struct resource **resource) {
    for (size_t i = 0; i < graph->count; i++) {
        if (strcmp(graph->resources[i].name, name->text) == 0) {
            *resource = &graph->resources[i];
            return NULL;
        }
    }
    struct text_suggestion suggestion = {.typed = name->text};
    for (size_t i = 0; i < graph->count; i++)
        text_suggestion_consider(&suggestion, graph->resources[i].name);
    return rule_unknown_name_error(name, "resource", &suggestion);
}

static struct error *compile_edges(const struct expr_scope *scope, const struct cause_graph *graph,
                                   const struct yaml_node *list, struct resource *resource) {
    size_t count = 0;
    for (size_t i = 0; i < yaml_count(list); i++)
        count += yaml_count(yaml_get(yaml_item(list, i), "effects"));
    resource->edges = arena_array(scope->arena, struct cause_edge, count);
    for (size_t i = 0; i < yaml_count(list); i++) {
        const struct yaml_node *item = yaml_item(list, i);
        const struct yaml_node *effects = yaml_get(item, "effects");
        const struct expr *when = NULL;
        struct error *err = yaml_check_keys(item, (const char *const[]){"effects", "let", "when", NULL});
        if (!err && !(effects && yaml_get(item, "when")))
            err = yaml_error(item, "this needs `effects`, and under `when` the evidence that they must share");
        struct expr_scope with_names = *scope;
        if (!err)
            err = rule_add_names(&with_names, yaml_get(item, "let"));
        if (!err)
            err = rule_compile_condition(&with_names, yaml_get(item, "when"), &when);
        for (size_t effect = 0; !err && effect < yaml_count(effects); effect++) {
            struct cause_edge *edge = &resource->edges[resource->edge_count++];
            edge->when = when;
            err = find_resource(graph, yaml_item(effects, effect), &edge->effect);
        }
        if (err)
            return err;
    }
    return NULL;
}

static struct error *read_resource(const struct yaml_node *source, struct resource *resource) {
    *resource = (struct resource){.name = yaml_text(source, "name"), .kinds = yaml_get(source, "kinds")};
    struct error *err = yaml_check_keys(source, (const char *const[]){"name", "kinds", "rank", "causes", NULL});
    const struct yaml_node *rank = yaml_get(source, "rank");
    if (!err && rank && !bytes_to_double(bytes_of(rank->text), &resource->rank))
        err = yaml_error(rank, "expected a number");
    return err;
}

struct error *cause_graph_compile(const struct expr_scope *scope, const struct yaml_node *const *sources, size_t count,
                                  struct cause_graph *graph) {
    *graph = (struct cause_graph){arena_array(scope->arena, struct resource, count), count};
    struct expr_scope edge_scope = *scope;
    edge_scope.rows[edge_scope.row_count++] = (struct expr_row){"cause", &finding_schema, true};
    edge_scope.rows[edge_scope.row_count++] = (struct expr_row){"relation", &rule_relation_schema, false};
    edge_scope.rows[edge_scope.row_count++] = (struct expr_row){"effect", &finding_schema, true};
    struct error *err = NULL;
    for (size_t i = 0; !err && i < count; i++)
        err = read_resource(sources[i], &graph->resources[i]);
    for (size_t i = 0; !err && i < count; i++)
        err = compile_edges(&edge_scope, graph, yaml_get(sources[i], "causes"), &graph->resources[i]);
    return err;
}

struct error *cause_graph_place(const struct cause_graph *graph, struct rule *rule) {
    const struct yaml_node *name = yaml_get(rule->source, "resource");
    if (name)
        return find_resource(graph, name, &rule->resource);
    for (const struct resource *resource = graph->resources; resource < graph->resources + graph->count; resource++)
        for (size_t i = 0; i < yaml_count(resource->kinds); i++)
            if (strcmp(yaml_item(resource->kinds, i)->text, rule->kind) == 0)
                rule->resource = resource;
    return NULL;
}
