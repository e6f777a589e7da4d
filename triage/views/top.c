#include "views/top.h"

#include <inttypes.h>

#include "views/amount.h"
#include "views/table.h"

void top_print(const struct display *display, const struct subject *subject, const struct calls *calls) {
    static const struct column columns[] = {
        {.title = "flat"}, {.title = "flat%", .spare = 2}, {.title = "sum%", .spare = 3},
        {.title = "cum"},  {.title = "cum%", .spare = 1},  {.left = true, .elastic = true, .cut = CUT_MIDDLE},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    const char *unit = profile_type_unit(subject->profile, subject->type);
    size_t shown = display_rows(display, calls->nodes.count);
    int64_t sum = 0;
    for (size_t i = 0; i < shown; i++) {
        const struct calls_node *node = calls->nodes.items[i];
        sum = profile_sum(sum, node->flat);
        table_add(table, STYLE_PLAIN, amount_format(node->flat, unit).text,
                  amount_share(node->flat, subject->total).text, amount_share(sum, subject->total).text,
                  amount_format(node->cum, unit).text, amount_share(node->cum, subject->total).text,
                  calls_name(table_arena(table), node, display->whole_names));
    }
    display_heading(display, subject);
    table_print(table, display->terminal);
    display_rest(display, calls->nodes.count, "rows");
}

void top_print_tsv(const struct display *display, const struct subject *subject, const struct calls *calls) {
    AUTO(arena) scratch = arena_new();
    display_tsv_heading(display, subject);
    for (size_t i = 0; i < display_rows(display, calls->nodes.count); i++) {
        const struct calls_node *node = calls->nodes.items[i];
        fprintf(display->terminal->out, "%" PRId64 "\t%" PRId64 "\t", node->flat, node->cum);
        display_fields(display, calls_name(scratch, node, true));
    }
}
