#include "views/profile/top.h"

#include <inttypes.h>

#include "views/text/quantity.h"
#include "views/text/table.h"

void top_print(const struct display *display, const struct selected_profile *selected, const struct call_stats *stats) {
    static const struct table_column columns[] = {
        {.title = "flat"},
        {.title = "flat%", .drop_order = 2},
        {.title = "sum%", .drop_order = 3},
        {.title = "cum"},
        {.title = "cum%", .drop_order = 1},
        {.align_left = true, .shrinks = true, .truncate = TRUNCATE_MIDDLE},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    const char *unit = profile_type_unit(selected->profile, selected->type);
    size_t shown = display_rows(display, stats->nodes.count);
    int64_t sum = 0;
    for (size_t i = 0; i < shown; i++) {
        const struct call_stats_node *node = stats->nodes.items[i];
        sum = wrapping_add(sum, node->flat);
        table_add(table, STYLE_PLAIN, quantity_format(node->flat, unit).text,
                  quantity_percent(node->flat, selected->total).text, quantity_percent(sum, selected->total).text,
                  quantity_format(node->cum, unit).text, quantity_percent(node->cum, selected->total).text,
                  call_stats_node_name(stats, node, display->full_names));
    }
    display_heading(display, selected);
    table_print(table, display->terminal);
    display_omitted(display, stats->nodes.count, "rows");
}

void top_print_tsv(const struct display *display, const struct selected_profile *selected,
                   const struct call_stats *stats) {
    display_tsv_heading(display, selected);
    for (size_t i = 0; i < display_rows(display, stats->nodes.count); i++) {
        const struct call_stats_node *node = stats->nodes.items[i];
        fprintf(display->terminal->out, "%" PRId64 "\t%" PRId64 "\t", node->flat, node->cum);
        display_fields(display, call_stats_node_name(stats, node, true));
    }
}
