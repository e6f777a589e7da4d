#include "views/profile/graph_dot.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "facts/stacks/function_name.h"
#include "views/text/quantity.h"

enum { LABEL_COLUMNS = 60, LINE_COLUMNS = 200, TOOLTIP_COLUMNS = 500, MIN_FONT_SIZE = 9, MAX_FONT_SIZE = 26 };

/* Graphviz refuses a string of 16 KiB, and escaping can turn one byte into nine. */
enum { MAX_TEXT_BYTES = 1500 };

struct dot_writer {
    FILE *out;
    const struct display *display;
    const struct selected_profile *selected;
    const char *unit;
    double max_flat;
};

static bool may_be_entity(struct bytes rest) {
    return rest.length && (isalnum((uint8_t)rest.data[0]) || strchr("#;", rest.data[0]));
}

/* In a quoted string, Graphviz interprets backslashes and entities. It unescapes a tooltip twice, and then copies
 * anything that still looks like an entity into the SVG. */
static void put_quoted(FILE *out, struct bytes text, size_t columns, bool tooltip) {
    AUTO_BUFFER escaped = {0};
    terminal_add_truncated(&escaped, bytes_prefix(text, MAX_TEXT_BYTES), columns, TRUNCATE_MIDDLE);
    for (struct bytes rest = buffer_bytes(&escaped); rest.length;) {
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
        else if (character == 0xfffe || character == 0xffff) /* XML can't represent these */
            fprintf(out, "%su%04x", backslash, character);
        else
            fwrite(start, 1, (size_t)(rest.data - start), out);
    }
}

/* Returns the value's share of the total, from -1 to 1. */
static double share_of(const struct dot_writer *writer, int64_t value) {
    if (writer->selected->total == 0)
        return 0;
    return fmax(-1, fmin(1, (double)value / fabs((double)writer->selected->total)));
}

/* Interpolates from grey to red, or to blue for a negative share. `paleness`, from 0 to 1, mixes in white. */
static void put_color(FILE *out, const char *attribute, double share, double paleness) {
    static const double grey[] = {150, 146, 140};
    static const double red[] = {190, 25, 10};
    static const double blue[] = {20, 90, 200};
    const double *hot = share < 0 ? blue : red;
    double heat = fmin(1, sqrt(2 * fabs(share)));
    fprintf(out, " %s=\"#", attribute);
    for (size_t i = 0; i < COUNT_OF(grey); i++) {
        double full = grey[i] + heat * (hot[i] - grey[i]);
        fprintf(out, "%02x", (unsigned)(full + paleness * (255 - full)));
    }
    fputc('"', out);
}

static void put_value(const struct dot_writer *writer, const char *prefix, int64_t value) {
    fprintf(writer->out, "%s%s (%s)", prefix, quantity_format(value, writer->unit).text,
            quantity_percent(value, writer->selected->total).text);
}

/* The package gets a line of its own, which keeps boxes narrow. */
static void put_name(const struct dot_writer *writer, const char *function) {
    AUTO(arena) scratch = arena_new();
    struct bytes name = bytes_of(*function ? display_name(writer->display, scratch, function) : "<unknown>");
    size_t columns = writer->display->full_names ? TOOLTIP_COLUMNS : LABEL_COLUMNS;
    struct function_name parts = function_name_parse(name);
    size_t package = parts.package.data == name.data ? parts.package.length : 0;
    struct bytes rest = bytes_skip(name, package);
    const char *separator = bytes_starts_with(rest, "::") ? "::" : ".";
    if (package && bytes_consume(&rest, separator)) {
        put_quoted(writer->out, bytes_prefix(name, package), columns, false);
        fputs("\\n", writer->out);
        name = rest;
    }
    put_quoted(writer->out, name, columns, false);
}

static void put_node(const struct dot_writer *writer, size_t index, const struct call_stats_node *node) {
    FILE *out = writer->out;
    fprintf(out, "  n%zu [label=\"", index);
    put_name(writer, node->function);
    if (node->flat)
        put_value(writer, "\\n", node->flat);
    if (node->flat != node->cum)
        put_value(writer, node->flat ? "\\nof " : "\\n0 of ", node->cum);
    fputs("\" tooltip=\"", out);
    put_quoted(out, bytes_of(node->function), TOOLTIP_COLUMNS, true);
    double size = writer->max_flat > 0 ? sqrt(fabs((double)node->flat) / writer->max_flat) : 0;
    fprintf(out, "\" fontsize=%.0f", MIN_FONT_SIZE + size * (MAX_FONT_SIZE - MIN_FONT_SIZE));
    put_color(out, "color", share_of(writer, node->cum), 0);
    put_color(out, "fillcolor", share_of(writer, node->cum), 0.82);
    fputs("]\n", out);
}

static void put_edge(const struct dot_writer *writer, const struct pruned_graph_edge *edge) {
    FILE *out = writer->out;
    double share = share_of(writer, edge->weight);
    fprintf(out, "  n%u -> n%u [label=\" %s\" weight=%.0f penwidth=%.1f%s", edge->caller, edge->callee,
            quantity_format(edge->weight, writer->unit).text, 1 + 100 * fabs(share), 1 + 5 * fabs(share),
            edge->indirectness > 0 ? " style=dashed" : "");
    put_value(writer, " tooltip=\"", edge->weight);
    fputc('"', out);
    put_color(out, "color", share, 0);
    fputs("]\n", out);
}

static void put_caption(const struct dot_writer *writer, const struct pruned_graph *graph) {
    struct buffer lines[3] = {0};
    int64_t shown = 0;
    vec_each(node, &graph->stats->nodes)
        shown = wrapping_add(shown, (*node)->flat);
    display_add_title(&lines[0], writer->selected);
    display_add_total(&lines[1], writer->selected);
    buffer_printf(&lines[2], "%zu of %s functions, with %s of the total in themselves. Dashes pass through the others.",
                  graph->stats->nodes.count, units_number((double)graph->function_count).text,
                  quantity_percent(shown, writer->selected->total).text);
    fputs("  graph [fontname=Helvetica fontsize=16 labelloc=t labeljust=l nodesep=0.2 ranksep=0.3 label=\"",
          writer->out);
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        put_quoted(writer->out, buffer_bytes(&lines[i]), LINE_COLUMNS, false);
        fputs("\\l", writer->out);
        buffer_free(&lines[i]);
    }
    fputs("\\l\"]\n", writer->out);
}

void graph_dot_print(const struct display *display, const struct selected_profile *selected,
                     const struct pruned_graph *graph) {
    struct dot_writer writer = {display->terminal->out, display, selected,
                                profile_type_unit(selected->profile, selected->type), 0};
    vec_each(node, &graph->stats->nodes)
        writer.max_flat = fmax(writer.max_flat, fabs((double)(*node)->flat));
    fputs("digraph calls {\n", writer.out);
    put_caption(&writer, graph);
    fputs("  node [shape=box style=filled fontname=Helvetica margin=0.1]\n  edge [fontname=Helvetica fontsize=10]\n",
          writer.out);
    for (size_t i = 0; i < graph->stats->nodes.count; i++)
        put_node(&writer, i, graph->stats->nodes.items[i]);
    vec_each(edge, &graph->edges)
        put_edge(&writer, edge);
    fputs("}\n", writer.out);
}
