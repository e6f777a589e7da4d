#include "expr/schema.h"

#include <math.h>

#include "base/ascii.h"

const struct schema_column *schema_find_column(const struct schema *schema, struct bytes name) {
    for (const struct schema_column *column = schema->columns; column->name; column++)
        if (ascii_at(name, 0) == column->name[0] && bytes_is(name, column->name))
            return column;
    return NULL;
}

const void *schema_row(const struct rows *table, const struct schema *schema, size_t index) {
    return (const char *)table->items + index * schema->row_size;
}

struct value schema_cell(const struct schema_column *column, const void *row) {
    if (column->compute)
        column->compute((void *)row);
    const void *field = (const char *)row + column->offset;
    if (column->type == TYPE_BOOLEAN)
        return value_boolean(*(const bool *)field);
    if (value_is_text(column->type))
        return value_text(*(const char *const *)field, column->description);
    if (value_is_number(column->type))
        return value_number(*(const double *)field, column->description);
    struct value list = {0};
    if (column->type == TYPE_STACK)
        list.texts = *(const struct texts *)field;
    else
        list.numbers = *(const struct numbers *)field;
    if (list.texts.count == 0 && list.numbers.count == 0)
        list.missing = column->description;
    return list;
}

void schema_clear_row(const struct schema *schema, void *row) {
    memset(row, 0, schema->row_size);
    for (const struct schema_column *column = schema->columns; column->name; column++)
        if (value_is_number(column->type))
            *(double *)((char *)row + column->offset) = NAN;
}
