/* Prints rows in aligned columns that fit the terminal. Cells are escaped, so they may be untrusted.
 *
 * If the table is too wide, columns are dropped in their `drop_order`, and then those that shrink are truncated. */
#pragma once

#include "base/arena.h"
#include "views/text/terminal.h"

struct table_column {
    const char *title; /* if no column has one, there is no header */
    bool align_left;
    bool shrinks;
    enum terminal_truncate truncate;
    size_t preferred_width; /* columns are dropped before this one shrinks below it; 0 suits a function name */
    unsigned drop_order;    /* the highest is dropped first, and 0 never */
};

struct table;

/* `columns` are borrowed. A column whose cells are all empty is not printed. */
struct table *table_new(const struct table_column *columns, size_t count);
void table_free(struct table *table);
DEFINE_AUTO(table, table_free)

/* Adds a row, with a string for each column. The strings are copied. */
#define table_add(table, style, ...) table_add_cells((table), (style), (const char *const[]){__VA_ARGS__})
void table_add_cells(struct table *table, enum terminal_style style, const char *const *cells);

/* Adds an empty line. */
void table_add_gap(struct table *table);

/* An arena for formatting cells, which lives as long as the table. */
struct arena *table_arena(const struct table *table);

void table_print(struct table *table, const struct terminal *terminal);

/* For output that repeats the same rows many times, in place of table_print: add each distinct row once, call
 * table_layout, and then append rows by their number, from 0, in any order. There is no header. */
size_t table_row_count(const struct table *table);
void table_layout(struct table *table, const struct terminal *terminal);
void table_format_row(struct table *table, size_t row, struct buffer *out);
