#include "views/text/table.h"

#include "base/text.h"
#include "base/vec.h"

enum { GAP = 2, DEFAULT_PREFERRED_WIDTH = 36, MIN_SHRUNK_WIDTH = 8 };

/* Without a terminal width nothing is truncated. A cell wider than this then shifts the rest of its own row, and does
 * not widen every row. */
enum { MAX_PADDED_WIDTH = 120 };

struct table_cell {
    const char *text; /* escaped */
    uint32_t length, width;
};

struct table_line {
    struct table_cell *cells; /* NULL for an empty line */
    enum terminal_style style;
};

struct table {
    struct arena *arena;
    const struct table_column *columns;
    size_t column_count;
    size_t *widths; /* of each column's widest cell, until table_layout fits them. 0 hides a column */
    VEC(struct table_line) rows;
    const struct terminal *terminal; /* set by table_layout */
    struct buffer line, scratch;
};

struct table *table_new(const struct table_column *columns, size_t count) {
    struct arena *arena = arena_new();
    struct table *table = arena_one(arena, struct table);
    *table = (struct table){
        .arena = arena, .columns = columns, .column_count = count, .widths = arena_array(arena, size_t, count)};
    return table;
}

void table_free(struct table *table) {
    buffer_free(&table->line);
    buffer_free(&table->scratch);
    vec_free(&table->rows);
    arena_free(table->arena);
}

struct arena *table_arena(const struct table *table) {
    return table->arena;
}

size_t table_row_count(const struct table *table) {
    return table->rows.count;
}

static struct table_cell make_cell(struct table *table, const char *text) {
    if (!*text)
        return (struct table_cell){0};
    struct bytes escaped = bytes_of(text);
    size_t width = escaped.length;
    struct bytes unprintable = escaped;
    text_take_printable(&unprintable);
    if (unprintable.length) {
        buffer_set_length(&table->scratch, 0);
        text_add_escaped(&table->scratch, escaped);
        escaped = buffer_bytes(&table->scratch);
        width = terminal_columns(escaped);
    }
    return (struct table_cell){arena_copy(table->arena, escaped), (uint32_t)escaped.length, (uint32_t)width};
}

void table_add_cells(struct table *table, enum terminal_style style, const char *const *cells) {
    struct table_line row = {arena_array(table->arena, struct table_cell, table->column_count), style};
    for (size_t i = 0; i < table->column_count; i++) {
        row.cells[i] = make_cell(table, cells[i]);
        table->widths[i] = MAX(table->widths[i], row.cells[i].width);
    }
    vec_push(&table->rows, row);
}

void table_add_gap(struct table *table) {
    vec_push(&table->rows, (struct table_line){0});
}

/* Returns the width of a line if each column that shrinks is limited to `max_shrunk`, or for 0 to its preferred width.
 */
static size_t line_width(const struct table *table, size_t max_shrunk) {
    size_t sum = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct table_column *column = &table->columns[i];
        size_t width = table->widths[i];
        if (width == 0)
            continue;
        size_t preferred = column->preferred_width ? column->preferred_width : DEFAULT_PREFERRED_WIDTH;
        if (column->shrinks && max_shrunk)
            width = MIN(width, max_shrunk);
        else if (column->shrinks)
            width = MIN(width, preferred);
        if (sum)
            sum += GAP;
        sum += width;
    }
    return sum;
}

/* Returns false if no column may be dropped. */
static bool drop_column(struct table *table) {
    size_t dropped = 0;
    unsigned highest = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->widths[i] && table->columns[i].drop_order > highest) {
            highest = table->columns[i].drop_order;
            dropped = i;
        }
    }
    if (highest == 0)
        return false;
    table->widths[dropped] = 0;
    return true;
}

static void fit_to_width(struct table *table, size_t terminal_width) {
    while (line_width(table, 0) > terminal_width)
        if (!drop_column(table))
            break;
    size_t max_shrunk = MIN(terminal_width, UINT16_MAX);
    while (max_shrunk > MIN_SHRUNK_WIDTH && line_width(table, max_shrunk) > terminal_width)
        max_shrunk--;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].shrinks)
            table->widths[i] = MIN(table->widths[i], max_shrunk);
}

void table_layout(struct table *table, const struct terminal *terminal) {
    table->terminal = terminal;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->widths[i] && table->columns[i].title)
            table->widths[i] = MAX(table->widths[i], strlen(table->columns[i].title));
        if (!terminal->width)
            table->widths[i] = MIN(table->widths[i], MAX_PADDED_WIDTH);
    }
    if (terminal->width)
        fit_to_width(table, terminal->width);
}

/* The result may be in `table->scratch`. */
static struct table_cell fit_cell(struct table *table, struct table_cell cell, size_t column) {
    if (!table->terminal->width || cell.width <= table->widths[column])
        return cell;
    buffer_set_length(&table->scratch, 0);
    terminal_add_truncated(&table->scratch, (struct bytes){cell.text, cell.length}, table->widths[column],
                           table->columns[column].truncate);
    struct bytes text = buffer_bytes(&table->scratch);
    return (struct table_cell){text.data, (uint32_t)text.length, (uint32_t)terminal_columns(text)};
}

static void format_line(struct table *table, struct table_line row, struct buffer *out) {
    struct buffer *line = &table->line;
    buffer_set_length(line, 0);
    size_t spaces = 0; /* written only if a cell follows, so that no line ends in spaces */
    for (size_t i = 0; row.cells && i < table->column_count; i++) {
        size_t width = table->widths[i];
        if (width == 0)
            continue;
        struct table_cell cell = fit_cell(table, row.cells[i], i);
        size_t padding = width - MIN(cell.width, width);
        if (!table->columns[i].align_left)
            spaces += padding;
        if (cell.length) {
            char *end = buffer_reserve(line, spaces + cell.length);
            memset(end, ' ', spaces);
            memcpy(end + spaces, cell.text, cell.length);
            buffer_set_length(line, line->length + spaces + cell.length);
            spaces = 0;
        }
        if (table->columns[i].align_left)
            spaces += padding;
        spaces += GAP;
    }
    if (table->terminal->width) {
        buffer_set_length(&table->scratch, 0);
        terminal_add_truncated(&table->scratch, buffer_bytes(line), table->terminal->width, TRUNCATE_END);
        line = &table->scratch;
    }
    terminal_add_line(out, table->terminal, row.style, buffer_bytes(line));
}

void table_format_row(struct table *table, size_t row, struct buffer *out) {
    format_line(table, table->rows.items[row], out);
}

static void format_header(struct table *table, struct buffer *out) {
    struct table_line header = {arena_array(table->arena, struct table_cell, table->column_count), STYLE_DIM};
    bool has_title = false;
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->widths[i] && table->columns[i].title) {
            header.cells[i] = make_cell(table, table->columns[i].title);
            has_title = true;
        }
    }
    if (has_title)
        format_line(table, header, out);
}

void table_print(struct table *table, const struct terminal *terminal) {
    table_layout(table, terminal);
    AUTO_BUFFER pending = {0};
    format_header(table, &pending);
    vec_each(row, &table->rows) {
        format_line(table, *row, &pending);
        if (!terminal_flush_if_full(terminal, &pending))
            return;
    }
    terminal_flush(terminal, &pending);
}
