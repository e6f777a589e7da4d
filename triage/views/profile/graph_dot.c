#include "views/profile/graph_dot.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "facts/stacks/function_name.h"
#include "views/text/quantity.h"

enum { LABEL_COLUMNS = 60, LINE_COLUMNS = 200, TOOLTIP_COLUMNS = 500, SMALLEST_FONT = 9, LARGEST_FONT = 26 };

/* Graphviz refuses a string of 16 KiB, and each byte may become nine. */
enum { LONGEST_TEXT = 1500 };

struct dot_writer {
    FILE *out;
    const struct display *display;
    const struct selected_profile *selected;
    const char *unit;
    double largest_flat;
};

static bool may_be_entity(struct bytes rest) {
    return rest.length && (isalnum((uint8_t)rest.data[0]) || strchr("#;", rest.data[0]));
}

/* Within quotes, Graphviz gives a meaning to backslashes and to entities. It reads a tooltip's twice, and copies what
 * then still looks like an entity into the SVG. */
static void put_quoted(FILE *out, struct bytes text, size_t columns, bool tooltip) {
    AUTO_BUFFER visible = {0};
    terminal_add_truncated(&visible, bytes_prefix(text, LONGEST_TEXT), columns, TRUNCATE_MIDDLE);
    for (struct bytes rest = buffer_bytes(&visible); rest.length;) {
        const char *start = rest.data;
        uint32_t character = text_next_char(&rest);
        const char *backslash = tooltip ? "\\\\\\\\" : "\\\\";
        if (character == '\\')
            fputs(backslash, out);
        else if (character == '"')
            fputs("\\\"", out);
        else if (character == '&' && tooltip && may_be_entity(rest))
            fprintf(out, "%sx26", backslash);
        else if (character == '&')
            fputs("&amp;", out);
        else if (character == 0xfffe || character == 0xffff) /* SVG has no way to hold these */
            fprintf(out, "%su%04x", backslash, character);
        else
            fwrite(start, 1, (size_t)(rest.data - start), out);
    }
}

static double share_of(const struct dot_writer *drawing, int64_t value) {
    return drawing->selected->total ? fmax(-1, fmin(1, (double)value / fabs((double)drawing->selected->total))) : 0;
}

/* From grey to red, or to blue for what a difference has less of. `paleness` mixes in white. */
static void put_colour(FILE *out, const char *attribute, double share, double paleness) {
    static const double grey[] = {150, 146, 140};
    static const double ends[][3] = {{190, 25, 10}, {20, 90, 200}};
    double heat = fmin(1, sqrt(2 * fabs(share)));
    fprintf(out, " %s=\"#", attribute);
    for (size_t i = 0; i < 3; i++) {
        double full = grey[i] + heat * (ends[share < 0][i] - grey[i]);
        fprintf(out, "%02x", (unsigned)(full + paleness * (255 - full)));
    }
    fputc('"', out);
}

static void put_amount(const struct dot_writer *drawing, const char *opening, int64_t value) {
    fprintf(drawing->out, "%s%s (%s)", opening, quantity_format(value, drawing->unit).text,
            quantity_percent(value, drawing->selected->total).text);
}

/* The package gets a line of its own, which keeps boxes narrow. */
static void put_name(const struct dot_writer *drawing, const char *function) {
    AUTO(arena) scratch = arena_new();
    struct bytes name = bytes_of(*function ? display_name(drawing->display, scratch, function) : "<unknown>");
    size_t columns = drawing->display->full_names ? TOOLTIP_COLUMNS : LABEL_COLUMNS;
    struct function_name parts = function_name_parse(name);
    size_t package = parts.package.data == name.data ? parts.package.length : 0;
    struct bytes rest = bytes_skip(name, package);
    if (package && (bytes_consume(&rest, ".") || bytes_consume(&rest, "::"))) {
        put_quoted(drawing->out, bytes_prefix(name, package), columns, false);
        fputs("\\n", drawing->out);
        name = rest;
    }
    put_quoted(drawing->out, name, columns, false);
}

static void put_node(const struct dot_writer *drawing, size_t position, const struct call_stats_node *node) {
    FILE *out = drawing->out;
    fprintf(out, "  n%zu [label=\"", position);
    put_name(drawing, node->function);
    if (node->flat)
        put_amount(drawing, "\\n", node->flat);
    if (node->flat != node->cum)
        put_amount(drawing, node->flat ? "\\nof " : "\\n0 of ", node->cum);
    fputs("\" tooltip=\"", out);
    put_quoted(out, bytes_of(node->function), TOOLTIP_COLUMNS, true);
    double size = drawing->largest_flat > 0 ? sqrt(fabs((double)node->flat) / drawing->largest_flat) : 0;
    fprintf(out, "\" fontsize=%.0f", SMALLEST_FONT + size * (LARGEST_FONT - SMALLEST_FONT));
    put_colour(out, "color", share_of(drawing, node->cum), 0);
    put_colour(out, "fillcolor", share_of(drawing, node->cum), 0.82);
    fputs("]\n", out);
}

static void put_edge(const struct dot_writer *drawing, const struct pruned_graph_edge *edge) {
    FILE *out = drawing->out;
    double share = share_of(drawing, edge->weight);
    fprintf(out, "  n%u -> n%u [label=\" %s\" weight=%.0f penwidth=%.1f%s", edge->caller, edge->callee,
            quantity_format(edge->weight, drawing->unit).text, 1 + 100 * fabs(share), 1 + 5 * fabs(share),
            edge->indirectness > 0 ? " style=dashed" : "");
    put_amount(drawing, " tooltip=\"", edge->weight);
    fputc('"', out);
    put_colour(out, "color", share, 0);
    fputs("]\n", out);
}

static void put_caption(const struct dot_writer *drawing, const struct pruned_graph *graph) {
    struct buffer lines[3] = {0};
    int64_t shown = 0;
    vec_each(node, &graph->stats->nodes)
        shown = wrapping_add(shown, (*node)->flat);
    display_add_title(&lines[0], drawing->selected);
    display_add_total(&lines[1], drawing->selected);
    buffer_printf(&lines[2], "%zu of %s functions, with %s of the total in themselves. Dashes pass through the others.",
                  graph->stats->nodes.count, units_number((double)graph->function_count).text,
                  quantity_percent(shown, drawing->selected->total).text);
    fputs("  graph [fontname=Helvetica fontsize=16 labelloc=t labeljust=l nodesep=0.2 ranksep=0.3 label=\"",
          drawing->out);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        put_quoted(drawing->out, buffer_bytes(&lines[i]), LINE_COLUMNS, false);
        fputs("\\l", drawing->out);
        buffer_free(&lines[i]);
    }
    fputs("\\l\"]\n", drawing->out);
}

void graph_dot_print(const struct display *display, const struct selected_profile *subject,
                     const struct pruned_graph *graph) {
    struct dot_writer drawing = {display->terminal->out, display, subject,
                                 profile_type_unit(subject->profile, subject->type), 0};
    vec_each(node, &graph->stats->nodes)
        drawing.largest_flat = fmax(drawing.largest_flat, fabs((double)(*node)->flat));
    fputs("digraph calls {\n", drawing.out);
    put_caption(&drawing, graph);
    fputs("  node [shape=box style=filled fontname=Helvetica margin=0.1]\n  edge [fontname=Helvetica fontsize=10]\n",
          drawing.out);
    for (size_t i = 0; i < graph->stats->nodes.count; i++)
        put_node(&drawing, i, graph->stats->nodes.items[i]);
    vec_each(edge, &graph->edges)
        put_edge(&drawing, edge);
    fputs("}\n", drawing.out);
}
