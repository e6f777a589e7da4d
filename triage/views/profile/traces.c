/* A large profile prints millions of lines, but few distinct ones. So the table gets each distinct row once. Those are
 * formatted once, and the output is streamed by copying them. */
#include "views/profile/traces.h"

#include "base/pair_interner.h"
#include "views/profile/merged_stacks.h"
#include "views/text/quantity.h"
#include "views/text/table.h"

struct trace {
    const struct merged_stack *merged;
    uint64_t magnitude;
    uint32_t leaf_row;
};

typedef VEC(struct trace) trace_list;

struct traces_printer {
    const struct display *display;
    const struct selected_profile *selected;
    const struct pool *pool;
    bool lines;

    /* The distinct rows. Row 0 is the empty line, so elsewhere 0 means that there is no row yet. */
    struct table *table;
    uint32_t *caller_rows;    /* by frame id */
    VEC(uint32_t) label_rows; /* by labels id: the first of that set's rows */
    struct pair_interner *leaf_keys;
    VEC(uint32_t) leaf_rows; /* by the id of a value and a frame in `leaf_keys` */
};

static int heaviest_first(const void *left, const void *right) {
    const struct trace *a = left;
    const struct trace *b = right;
    if (a->magnitude != b->magnitude)
        return COMPARE(b->magnitude, a->magnitude);
    return COMPARE(a->merged, b->merged);
}

/* Returns the new row's number. */
static uint32_t add_frame_row(struct traces_printer *printer, enum terminal_style style, const char *value,
                              const char *percent, frame_id id) {
    struct arena *arena = table_arena(printer->table);
    const struct frame *frame = pool_frame(printer->pool, id);
    const char *name = display_name(printer->display, arena, pool_function(printer->pool, frame->function));
    const char *location = printer->lines ? display_location(printer->display, arena, printer->pool, frame) : "";
    table_add(printer->table, style, value, percent, name, location);
    return (uint32_t)table_row_count(printer->table) - 1;
}

/* The first row of a stack also has its value. `value_id` is the same for stacks with the same value. */
static uint32_t find_leaf_row(struct traces_printer *printer, const struct merged_stack *merged, uint32_t value_id) {
    frame_id leaf = merged->stack.depth ? merged->stack.frames[0] : UINT32_MAX;
    uint32_t *row = vec_at(&printer->leaf_rows, pair_interner_add(printer->leaf_keys, value_id, leaf));
    if (*row)
        return *row;
    const struct selected_profile *selected = printer->selected;
    struct units_text value = quantity_format(merged->value, profile_type_unit(selected->profile, selected->type));
    struct units_text percent = quantity_percent(merged->value, selected->total);
    *row = (uint32_t)table_row_count(printer->table);
    if (merged->stack.depth)
        add_frame_row(printer, STYLE_BOLD, value.text, percent.text, leaf);
    else
        table_add(printer->table, STYLE_BOLD, value.text, percent.text, "(no stack)", "");
    return *row;
}

static void add_label_rows(struct traces_printer *printer, labels_id id) {
    uint32_t *first_row = vec_at(&printer->label_rows, id);
    if (*first_row)
        return;
    *first_row = (uint32_t)table_row_count(printer->table);
    struct arena *arena = table_arena(printer->table);
    struct labels labels = pool_labels(printer->pool, id);
    vec_each(label, &labels) {
        const char *text = arena_printf(arena, "  %s: %s", pool_string(printer->pool, label->key),
                                        quantity_label_value(arena, printer->pool, label));
        table_add(printer->table, STYLE_DIM, "", "", text, "");
    }
}

static void add_rows(struct traces_printer *printer, trace_list *traces) {
    table_add_gap(printer->table);
    uint32_t value_id = 0;
    for (size_t i = 0; i < traces->count; i++) {
        const struct merged_stack *merged = traces->items[i].merged;
        if (i > 0 && merged->value != traces->items[i - 1].merged->value)
            value_id++;
        traces->items[i].leaf_row = find_leaf_row(printer, merged, value_id);
        for (size_t at = 1; at < merged->stack.depth; at++) {
            frame_id frame = merged->stack.frames[at];
            if (!printer->caller_rows[frame])
                printer->caller_rows[frame] = add_frame_row(printer, STYLE_PLAIN, "", "", frame);
        }
        add_label_rows(printer, merged->labels);
    }
}

/* Returns the text of each row, in the table's arena. */
static const struct bytes *format_rows(struct table *table, const struct terminal *terminal) {
    table_layout(table, terminal);
    struct bytes *texts = arena_array(table_arena(table), struct bytes, table_row_count(table));
    AUTO_BUFFER line = {0};
    for (size_t row = 0; row < table_row_count(table); row++) {
        buffer_set_length(&line, 0);
        table_format_row(table, row, &line);
        texts[row] = (struct bytes){arena_copy(table_arena(table), buffer_bytes(&line)), line.length};
    }
    return texts;
}

static void print_traces(const struct traces_printer *printer, const trace_list *traces) {
    const struct terminal *terminal = printer->display->terminal;
    const struct bytes *rows = format_rows(printer->table, terminal);
    AUTO_BUFFER pending = {0};
    vec_each(trace, traces) {
        const struct merged_stack *merged = trace->merged;
        if (trace != traces->items)
            buffer_add(&pending, rows[0]);
        buffer_add(&pending, rows[trace->leaf_row]);
        for (size_t at = 1; at < merged->stack.depth; at++)
            buffer_add(&pending, rows[printer->caller_rows[merged->stack.frames[at]]]);
        size_t label_count = pool_labels(printer->pool, merged->labels).count;
        for (size_t i = 0; i < label_count; i++)
            buffer_add(&pending, rows[printer->label_rows.items[merged->labels] + i]);
        if (!terminal_flush_if_full(terminal, &pending))
            return;
    }
    terminal_flush(terminal, &pending);
}

void traces_print(const struct display *display, const struct selected_profile *selected, bool lines) {
    static const struct table_column columns[] = {
        {.drop_order = 0},
        {.drop_order = 1},
        {.align_left = true, .shrinks = true, .truncate = TRUNCATE_MIDDLE},
        {.align_left = true, .shrinks = true, .truncate = TRUNCATE_START},
    };
    unsigned flags = lines ? MERGE_BY_LABELS | MERGE_BY_LINE : MERGE_BY_LABELS;
    AUTO_FREE merged_stacks stacks = merged_stacks_of(selected->profile, selected->type, flags);
    AUTO_FREE trace_list traces = {0};
    vec_each(merged, &stacks)
        vec_push(&traces, (struct trace){.merged = merged, .magnitude = (uint64_t)wrapping_abs(merged->value)});
    vec_sort(&traces, heaviest_first);
    if (display->limit && traces.count > display->limit)
        traces.count = display->limit;

    const struct pool *pool = selected->profile->pool;
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    AUTO(pair_interner) leaf_keys = pair_interner_new();
    struct traces_printer printer = {.display = display,
                                     .selected = selected,
                                     .pool = pool,
                                     .lines = lines,
                                     .table = table,
                                     .caller_rows = arena_array(table_arena(table), uint32_t, pool_frame_count(pool)),
                                     .leaf_keys = leaf_keys};
    add_rows(&printer, &traces);
    display_heading(display, selected);
    print_traces(&printer, &traces);
    display_omitted(display, stacks.count, "stacks");
    vec_free(&printer.label_rows);
    vec_free(&printer.leaf_rows);
}
