#include "views/profile/tree.h"

#include <inttypes.h>

#include "views/text/quantity.h"
#include "views/text/table.h"

/* Where the display has a limit, the lighter callers or callees of a function share one row. */
enum { EDGES_SHOWN = 12 };

static size_t link_shown(const struct display *display, struct call_stats *calls) {
    size_t shown = display_rows(display, calls->nodes.count);
    for (size_t i = 0; i < shown; i++)
        calls->nodes.items[i]->wants_edges = true;
    call_stats_find_edges(calls);
    return shown;
}

static void add_edges(struct table *table, const struct display *display, const char *unit,
                      const struct call_stats_node *node, bool incoming) {
    struct arena *arena = table_arena(table);
    struct call_stats_edges edges = incoming ? node->callers : node->callees;
    size_t shown = display->limit && edges.count > EDGES_SHOWN + 1 ? EDGES_SHOWN : edges.count;
    int64_t rest = 0;
    for (size_t i = shown; i < edges.count; i++)
        rest = wrapping_add(rest, edges.items[i]->weight);
    for (size_t i = 0; i < shown + (shown < edges.count); i++) {
        const struct call_stats_edge *edge = edges.items[i];
        int64_t weight = i < shown ? edge->weight : rest;
        const char *name =
            i < shown ? call_stats_node_name(arena, incoming ? edge->caller : edge->callee, display->full_names)
                      : arena_printf(arena, "%zu more; -n 0 shows all", edges.count - shown);
        table_add(table, i < shown ? STYLE_PLAIN : STYLE_DIM, "", "", "", "", quantity_format(weight, unit).text,
                  quantity_percent(weight, node->cum).text, arena_printf(arena, "  %s %s", incoming ? "←" : "→", name));
    }
}

void tree_print(const struct display *display, const struct selected_profile *subject, struct call_stats *calls) {
    static const struct table_column columns[] = {
        {.title = "flat"},
        {.title = "flat%", .drop_order = 3},
        {.title = "cum"},
        {.title = "cum%", .drop_order = 1},
        {.title = "calls"},
        {.title = "calls%", .drop_order = 2},
        {.title = "  ← caller  → callee", .align_left = true, .shrinks = true, .truncate = TRUNCATE_MIDDLE},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    const char *unit = profile_type_unit(subject->profile, subject->type);
    size_t shown = link_shown(display, calls);
    for (size_t i = 0; i < shown; i++) {
        const struct call_stats_node *node = calls->nodes.items[i];
        if (i)
            table_add_gap(table);
        add_edges(table, display, unit, node, true);
        table_add(table, STYLE_BOLD, quantity_format(node->flat, unit).text,
                  quantity_percent(node->flat, subject->total).text, quantity_format(node->cum, unit).text,
                  quantity_percent(node->cum, subject->total).text, "", "",
                  call_stats_node_name(table_arena(table), node, display->full_names));
        add_edges(table, display, unit, node, false);
    }
    display_heading(display, subject);
    table_print(table, display->terminal);
    display_omitted(display, calls->nodes.count, "functions");
}

static void print_edge(const struct display *display, struct arena *scratch, const struct call_stats_edge *edge) {
    display_fields(display, arena_printf(scratch, "%" PRId64, edge->weight),
                   call_stats_node_name(scratch, edge->caller, true),
                   call_stats_node_name(scratch, edge->callee, true));
}

void tree_print_tsv(const struct display *display, const struct selected_profile *subject, struct call_stats *calls) {
    AUTO(arena) scratch = arena_new();
    size_t shown = link_shown(display, calls);
    display_tsv_heading(display, subject);
    for (size_t i = 0; i < shown; i++) {
        vec_each(edge, &calls->nodes.items[i]->callers)
            if (!(*edge)->caller->wants_edges)
                print_edge(display, scratch, *edge);
        vec_each(edge, &calls->nodes.items[i]->callees)
            print_edge(display, scratch, *edge);
    }
}
