#include "views/profile/tree.h"

#include <inttypes.h>

#include "views/text/quantity.h"
#include "views/text/table.h"

/* If the display has a limit, a function's callers or callees beyond this many are summed in one row. */
enum { MAX_EDGES_SHOWN = 12 };

struct tree_printer {
    struct table *table;
    const struct display *display;
    const struct call_stats *stats;
    const char *unit;
    struct buffer label;
};

/* Returns the number of nodes to show. */
static size_t find_shown_edges(const struct display *display, struct call_stats *stats) {
    size_t shown = display_rows(display, stats->nodes.count);
    for (size_t i = 0; i < shown; i++)
        stats->nodes.items[i]->wants_edges = true;
    call_stats_find_edges(stats);
    return shown;
}

static void add_edge_row(struct tree_printer *printer, enum terminal_style style, int64_t weight, int64_t node_cum,
                         const char *arrow, const char *name) {
    buffer_set_length(&printer->label, 0);
    buffer_add_text(&printer->label, arrow);
    buffer_add_text(&printer->label, name);
    table_add(printer->table, style, "", "", "", "", quantity_format(weight, printer->unit).text,
              quantity_percent(weight, node_cum).text, buffer_text(&printer->label));
}

static void add_edges(struct tree_printer *printer, const struct call_stats_node *node, struct call_stats_edges edges,
                      const char *arrow) {
    struct arena *arena = table_arena(printer->table);
    size_t shown = edges.count;
    if (printer->display->limit && edges.count > MAX_EDGES_SHOWN + 1)
        shown = MAX_EDGES_SHOWN;
    for (size_t i = 0; i < shown; i++) {
        const struct call_stats_edge *edge = edges.items[i];
        const struct call_stats_node *other = edge->caller == node ? edge->callee : edge->caller;
        add_edge_row(printer, STYLE_PLAIN, edge->weight, node->cum, arrow,
                     call_stats_node_name(printer->stats, other, printer->display->full_names));
    }
    if (shown == edges.count)
        return;
    int64_t rest = 0;
    for (size_t i = shown; i < edges.count; i++)
        rest = wrapping_add(rest, edges.items[i]->weight);
    add_edge_row(printer, STYLE_DIM, rest, node->cum, arrow,
                 arena_printf(arena, "%zu more; -n 0 shows all", edges.count - shown));
}

void tree_print(const struct display *display, const struct selected_profile *selected, struct call_stats *stats) {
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
    const char *unit = profile_type_unit(selected->profile, selected->type);
    struct tree_printer printer = {.table = table, .display = display, .stats = stats, .unit = unit};
    size_t shown = find_shown_edges(display, stats);
    for (size_t i = 0; i < shown; i++) {
        const struct call_stats_node *node = stats->nodes.items[i];
        if (i)
            table_add_gap(table);
        add_edges(&printer, node, node->callers, "  ← ");
        table_add(table, STYLE_BOLD, quantity_format(node->flat, unit).text,
                  quantity_percent(node->flat, selected->total).text, quantity_format(node->cum, unit).text,
                  quantity_percent(node->cum, selected->total).text, "", "",
                  call_stats_node_name(stats, node, display->full_names));
        add_edges(&printer, node, node->callees, "  → ");
    }
    buffer_free(&printer.label);
    display_heading(display, selected);
    table_print(table, display->terminal);
    display_omitted(display, stats->nodes.count, "functions");
}

static void print_edge(const struct display *display, const struct call_stats *stats,
                       const struct call_stats_edge *edge) {
    fprintf(display->terminal->out, "%" PRId64 "\t", edge->weight);
    display_fields(display, call_stats_node_name(stats, edge->caller, true),
                   call_stats_node_name(stats, edge->callee, true));
}

void tree_print_tsv(const struct display *display, const struct selected_profile *selected, struct call_stats *stats) {
    size_t shown = find_shown_edges(display, stats);
    display_tsv_heading(display, selected);
    for (size_t i = 0; i < shown; i++) {
        /* An edge between two shown nodes is printed once, with its caller. */
        vec_each(edge, &stats->nodes.items[i]->callers)
            if (!(*edge)->caller->wants_edges)
                print_edge(display, stats, *edge);
        vec_each(edge, &stats->nodes.items[i]->callees)
            print_edge(display, stats, *edge);
    }
}
