/* Describes the fields of a C struct, so that expressions can read an array of them as a table. */
#pragma once

#include "expr/value.h"

/* The column's type determines the field's C type: double (NaN is missing), bool, const char * (NULL is missing),
 * struct texts or struct numbers (empty is missing). */
struct schema_column {
    const char *name;
    enum value_kind type;
    size_t offset;
    const char *description;
    /* If not NULL, this is called before the field is read. It lets a costly field be computed on first use. */
    void (*compute)(void *row);
};

#define COLUMN(row, field, type, description) \
    { #field, type, offsetof(struct row, field), description, NULL }

struct schema {
    const char *name;
    const char *description;
    size_t row_size;
    const struct schema_column *columns; /* ends with a NULL name */
};

struct rows {
    const void *items;
    size_t count;
    const char *missing; /* why the table could not be built; otherwise NULL */
};

/* Returns NULL if there is no such column. */
const struct schema_column *schema_find_column(const struct schema *schema, struct bytes name);

const void *schema_row(const struct rows *table, const struct schema *schema, size_t index);

/* If the value is missing, its reason is the column's description. */
struct value schema_cell(const struct schema_column *column, const void *row);

/* Sets every boolean in `row` to false, and every other value to missing. */
void schema_clear_row(const struct schema *schema, void *row);
