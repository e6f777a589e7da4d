#include "views/text/table.h"

#include "base/text.h"
#include "base/vec.h"

/* Spare columns go before an elastic one gets less than it needs to be read well. */
enum { GAP = 2, READABLE = 36, LEGIBLE = 8 };

/* Where nothing is cut, a longer cell pushes its neighbours aside, and does not widen every row. */
enum { WIDEST_PADDED = 120 };

struct table_line {
    const char **cells; /* visible text; NULL for a gap */
    enum terminal_style style;
};

struct table {
    struct arena *arena;
    const struct table_column *columns;
    size_t count;
    size_t *widths; /* of the widest cell */
    VEC(struct table_line) rows;
};

struct table *table_new(const struct table_column *columns, size_t count) {
    struct arena *arena = arena_new();
    struct table *table = arena_one(arena, struct table);
    *table = (struct table){arena, columns, count, arena_array(arena, size_t, count), {0}};
    return table;
}

void table_free(struct table *table) {
    vec_free(&table->rows);
    arena_free(table->arena);
}

struct arena *table_arena(const struct table *table) {
    return table->arena;
}

void table_add_cells(struct table *table, enum terminal_style style, const char *const *cells) {
    struct table_line row = {arena_array(table->arena, const char *, table->count), style};
    AUTO_BUFFER visible = {0};
    for (size_t i = 0; i < table->count; i++) {
        buffer_set_length(&visible, 0);
        text_add_escaped(&visible, bytes_of(cells[i]));
        size_t width = terminal_columns(buffer_bytes(&visible));
        row.cells[i] = arena_copy(table->arena, buffer_bytes(&visible));
        table->widths[i] = MAX(table->widths[i], width);
    }
    vec_push(&table->rows, row);
}

void table_add_gap(struct table *table) {
    vec_push(&table->rows, (struct table_line){0});
}

/* How wide a line is if no elastic column takes more than `cap`, or with 0 more than it wants. */
static size_t line_width(const struct table *table, const size_t *widths, size_t cap) {
    size_t sum = 0;
    for (size_t i = 0; i < table->count; i++) {
        const struct table_column *column = &table->columns[i];
        size_t most = !column->shrinks          ? SIZE_MAX
                      : cap                     ? cap
                      : column->preferred_width ? column->preferred_width
                                                : READABLE;
        if (widths[i])
            sum += (sum ? GAP : 0) + MIN(widths[i], most);
    }
    return sum;
}

static bool drop_spare_column(const struct table *table, size_t *widths) {
    size_t *sparest = NULL;
    unsigned highest = 0;
    for (size_t i = 0; i < table->count; i++) {
        if (widths[i] && table->columns[i].drop_order > highest) {
            highest = table->columns[i].drop_order;
            sparest = &widths[i];
        }
    }
    if (sparest)
        *sparest = 0;
    return sparest != NULL;
}

static void fit(const struct table *table, size_t *widths, size_t room) {
    while (line_width(table, widths, 0) > room && drop_spare_column(table, widths))
        continue;
    size_t cap = MIN(room, UINT16_MAX);
    while (cap > LEGIBLE && line_width(table, widths, cap) > room)
        cap--;
    for (size_t i = 0; i < table->count; i++)
        if (table->columns[i].shrinks)
            widths[i] = MIN(widths[i], cap);
}

static void print_row(const struct table *table, const size_t *widths, struct table_line row,
                      const struct terminal *terminal) {
    AUTO_BUFFER line = {0};
    AUTO_BUFFER cut = {0};
    size_t owed = 0; /* spaces, which are written only if something follows them */
    for (size_t i = 0; row.cells && i < table->count; i++) {
        if (!widths[i])
            continue;
        struct bytes cell = bytes_of(row.cells[i]);
        size_t used = terminal_columns(cell);
        if (terminal->width && used > widths[i]) {
            buffer_set_length(&cut, 0);
            terminal_add_truncated(&cut, cell, widths[i], table->columns[i].truncate);
            used = terminal_columns(cell = buffer_bytes(&cut));
        }
        size_t padding = widths[i] - MIN(used, widths[i]);
        owed += table->columns[i].align_left ? 0 : padding;
        if (cell.length) {
            memset(buffer_reserve(&line, owed), ' ', owed);
            buffer_set_length(&line, line.length + owed);
            buffer_add(&line, cell);
            owed = 0;
        }
        owed += GAP + (table->columns[i].align_left ? padding : 0);
    }
    if (terminal->width)
        terminal_line(terminal, row.style, "%s", buffer_text(&line));
    else
        terminal_put(terminal, row.style, buffer_bytes(&line));
}

void table_print(const struct table *table, const struct terminal *terminal) {
    size_t *widths = arena_array(table->arena, size_t, table->count);
    struct table_line header = {arena_array(table->arena, const char *, table->count), STYLE_DIM};
    bool titled = false;
    for (size_t i = 0; i < table->count; i++) {
        header.cells[i] = table->columns[i].title ? table->columns[i].title : "";
        widths[i] = table->widths[i] ? MAX(table->widths[i], strlen(header.cells[i])) : 0;
        widths[i] = terminal->width ? widths[i] : MIN(widths[i], WIDEST_PADDED);
        titled |= widths[i] && *header.cells[i];
    }
    if (terminal->width)
        fit(table, widths, terminal->width);
    if (titled)
        print_row(table, widths, header, terminal);
    for (size_t i = 0; i < table->rows.count && !ferror(terminal->out); i++)
        print_row(table, widths, table->rows.items[i], terminal);
}
