/* Rows in aligned columns that fit the terminal. Any cell may be untrusted. */
#pragma once

#include "base/arena.h"
#include "views/text/terminal.h"

struct table_column {
    const char *title; /* with none in any column, there is no header */
    bool align_left;   /* text; numbers stand to the right */
    bool shrinks;      /* is cut to fit, as `cut` says */
    enum terminal_truncate truncate;
    size_t preferred_width; /* by an elastic one, before a spare one may stay; 0: enough for a function's name */
    unsigned drop_order;    /* on a narrow terminal the highest is left out first; 0 never is */
};

struct table;

/* `columns` are borrowed. One whose cells are all empty is left out. */
struct table *table_new(const struct table_column *columns, size_t count);
void table_free(struct table *table);
DEFINE_AUTO(table, table_free)

/* Adds a row, with a string for each column. They are copied. */
#define table_add(table, style, ...) table_add_cells((table), (style), (const char *const[]){__VA_ARGS__})
void table_add_cells(struct table *table, enum terminal_style style, const char *const *cells);

/* Adds an empty line. */
void table_add_gap(struct table *table);

/* For making cells. It lives as long as the table. */
struct arena *table_arena(const struct table *table);

void table_print(const struct table *table, const struct terminal *terminal);
