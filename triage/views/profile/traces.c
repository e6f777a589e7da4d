#include "views/profile/traces.h"

#include "views/profile/merged_stacks.h"
#include "views/text/quantity.h"
#include "views/text/table.h"

static int heaviest_first(const void *left, const void *right) {
    const struct merged_stack *a = *(const struct merged_stack *const *)left;
    const struct merged_stack *b = *(const struct merged_stack *const *)right;
    int order = COMPARE((uint64_t)wrapping_abs(b->value), (uint64_t)wrapping_abs(a->value));
    return order ? order : COMPARE(a, b);
}

static void add_path(struct table *table, const struct display *display, const struct selected_profile *subject,
                     const struct merged_stack *path, bool lines) {
    const struct pool *pool = subject->profile->pool;
    struct arena *arena = table_arena(table);
    struct units_text value = quantity_format(path->value, profile_type_unit(subject->profile, subject->type));
    struct units_text share = quantity_percent(path->value, subject->total);
    if (path->stack.depth == 0)
        table_add(table, STYLE_BOLD, value.text, share.text, "(no stack)", "");
    for (size_t i = 0; i < path->stack.depth; i++) {
        const struct frame *frame = pool_frame(pool, path->stack.frames[i]);
        table_add(table, i ? STYLE_PLAIN : STYLE_BOLD, i ? "" : value.text, i ? "" : share.text,
                  display_name(display, arena, pool_function(pool, frame->function)),
                  lines ? display_location(display, arena, pool, frame) : "");
    }
    struct labels labels = pool_labels(pool, path->labels);
    vec_each(label, &labels)
        table_add(
            table, STYLE_DIM, "", "",
            arena_printf(arena, "  %s: %s", pool_string(pool, label->key), quantity_label_value(arena, pool, label)),
            "");
}

void traces_print(const struct display *display, const struct selected_profile *subject, bool lines) {
    static const struct table_column columns[] = {
        {.drop_order = 0},
        {.drop_order = 1},
        {.align_left = true, .shrinks = true, .truncate = TRUNCATE_MIDDLE},
        {.align_left = true, .shrinks = true, .truncate = TRUNCATE_START},
    };
    AUTO_FREE merged_stacks paths =
        merged_stacks_of(subject->profile, subject->type, MERGE_BY_LABELS | (lines ? MERGE_BY_LINE : 0));
    AUTO_VEC(const struct merged_stack *) order = {0};
    vec_each(path, &paths)
        vec_push(&order, path);
    vec_sort(&order, heaviest_first);
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    order.count = display_rows(display, order.count);
    vec_each(path, &order) {
        if (path != order.items)
            table_add_gap(table);
        add_path(table, display, subject, *path, lines);
    }
    display_heading(display, subject);
    table_print(table, display->terminal);
    display_omitted(display, paths.count, "stacks");
}
