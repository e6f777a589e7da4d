#include "views/profile/source_listing.h"

#include "views/profile/source_file.h"
#include "views/text/quantity.h"
#include "views/text/table.h"

/* How many lines are shown before a function's first sampled line, and after its last. */
enum { CONTEXT_LINES = 4 };

struct source_listing {
    const struct display *display;
    const struct selected_profile *selected;
    const char *const *folders;
    size_t folder_count;
    const struct call_stats *functions;
    struct call_stats *lines; /* by function, file and line */
};

static struct units_text value_or_dot(int64_t value, const char *unit) {
    if (value)
        return quantity_format(value, unit);
    return (struct units_text){"."};
}

/* `node` is NULL for a line without samples. `number` is 0 if it is unknown. */
static void add_line(struct table *table, const char *unit, const struct call_stats_node *node, size_t number,
                     struct source_file source) {
    const char *number_text = "?";
    const char *code = "";
    if (number) {
        number_text = arena_printf(table_arena(table), "%zu", number);
        if (number <= source.count)
            code = source.lines[number - 1].data;
    }
    if (node)
        table_add(table, STYLE_PLAIN, value_or_dot(node->flat, unit).text, value_or_dot(node->cum, unit).text,
                  number_text, code);
    else
        table_add(table, STYLE_DIM, ".", ".", number_text, code);
}

/* `nodes` are the sampled lines of one function in one file. */
static void print_file(const struct source_listing *listing, struct call_stats_node *const *nodes, size_t count) {
    static const struct table_column columns[] = {
        {.title = "flat"}, {.title = "cum"}, {.title = "line"}, {.align_left = true, .shrinks = true}};
    const struct terminal *terminal = listing->display->terminal;
    const char *unit = profile_type_unit(listing->selected->profile, listing->selected->type);
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    struct source_file source =
        source_file_find(table_arena(table), listing->folders, listing->folder_count, nodes[0]->file);
    size_t next = 0; /* the next line of source to show; 0 until a line number is known */
    for (size_t i = 0; i < count; i++) {
        size_t line = nodes[i]->line;
        if (!next && line)
            next = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
        for (; next < line && next <= source.count; next++)
            add_line(table, unit, NULL, next, source);
        add_line(table, unit, nodes[i], line, source);
        next = line ? line + 1 : 0;
    }
    for (size_t end = next + CONTEXT_LINES; next && next < end && next <= source.count; next++)
        add_line(table, unit, NULL, next, source);

    terminal_wrap(terminal, STYLE_DIM, "%s", *nodes[0]->file ? nodes[0]->file : "The profile names no file for it.");
    if (*nodes[0]->file && listing->folder_count && !source.count)
        terminal_wrap(terminal, STYLE_YELLOW, "That file is not under --source.");
    else if (source.count && source.count < nodes[count - 1]->line)
        terminal_wrap(terminal, STYLE_YELLOW, "The file under --source is too short to be the one that was built.");
    table_print(table, terminal);
}

/* Finds by binary search the first of a function's nodes in `lines`, which are sorted by name. */
static size_t first_line_of(const struct call_stats *lines, const char *function) {
    size_t low = 0;
    for (size_t high = lines->nodes.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(lines->nodes.items[middle]->function, function) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void print_function(const struct source_listing *listing, const struct call_stats_node *function) {
    const char *unit = profile_type_unit(listing->selected->profile, listing->selected->type);
    terminal_wrap(listing->display->terminal, STYLE_BOLD, "%s · flat %s · cum %s (%s)",
                  call_stats_node_name(listing->functions, function, listing->display->full_names),
                  quantity_format(function->flat, unit).text, quantity_format(function->cum, unit).text,
                  quantity_percent(function->cum, listing->selected->total).text);
    /* Names are interned, so they can be compared as pointers. */
    struct call_stats_node *const *nodes = listing->lines->nodes.items;
    size_t count = listing->lines->nodes.count;
    size_t end = first_line_of(listing->lines, function->function);
    for (size_t first = end; first < count && nodes[first]->function == function->function; first = end) {
        while (end < count && nodes[end]->function == function->function && nodes[end]->file == nodes[first]->file)
            end++;
        print_file(listing, &nodes[first], end - first);
    }
}

void source_listing_print(const struct display *display, const struct selected_profile *selected,
                          const struct call_stats *functions, const char *const *folders, size_t folder_count) {
    AUTO(call_stats) lines = call_stats_new(selected->profile, selected->type, BY_LINE);
    call_stats_sort(lines, ORDER_NAME);
    struct source_listing listing = {display, selected, folders, folder_count, functions, lines};
    display_heading(display, selected);
    for (size_t i = 0; i < display_rows(display, functions->nodes.count); i++) {
        if (i)
            fputc('\n', display->terminal->out);
        print_function(&listing, functions->nodes.items[i]);
    }
    display_omitted(display, functions->nodes.count, "functions");
    if (!folder_count && functions->nodes.count)
        terminal_wrap(display->terminal, STYLE_DIM, "--source DIR shows the code beside the numbers.");
}
