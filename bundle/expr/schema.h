/* Rows of plain structs, described so that expressions can read them by name. */
#pragma once

#include "expr/value.h"

/* A field's C type follows from the column's: double (NaN is missing), bool, const char * (NULL is missing),
 * struct texts or struct numbers (empty is missing). */
struct schema_column {
    const char *name;
    enum value_kind type;
    size_t offset;
    const char *description;
};

#define COLUMN(row, field, type, meaning) \
    { #field, type, offsetof(struct row, field), meaning }

struct schema {
    const char *name;
    const char *description;
    size_t row_size;
    const struct schema_column *columns; /* ends with a NULL name */
};

struct rows {
    const void *items;
    size_t count;
    const char *missing; /* why the table could not be made; else NULL */
};

/* NULL if there is none. */
const struct schema_column *schema_find_column(const struct schema *schema, struct bytes name);

const void *schema_row(const struct rows *table, const struct schema *schema, size_t index);

/* A missing value's reason is the column's meaning. */
struct value schema_cell(const struct schema_column *column, const void *row);

/* Makes every value in `row` missing, or false. */
void schema_clear_row(const struct schema *schema, void *row);
