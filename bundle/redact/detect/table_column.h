/* Secrets that a column's name gives away: in CSV, in the tables that command-line tools print, and in SQL's INSERT. */
#pragma once

#include "base/bytes.h"

enum { MAX_SECRET_COLUMNS = 64 };

/* The header in force. A table ends at the first line that has another number of cells. */
struct secret_columns {
    size_t count;                      /* 0 outside a table */
    char delimiter;                    /* ' ' stands for two or more spaces */
    bool is_certain;                   /* the header can't be a sentence or a row of names and values */
    uint8_t kinds[MAX_SECRET_COLUMNS]; /* enum secret_kind */
};

struct secret_scan;

/* Masks `line` as a row of the current table, or else reads it as a header. It does not move the scan. */
void table_column_scan_line(struct secret_scan *scan, struct bytes line);

/* For "(name, password) VALUES ('bob', '...')". `rest` follows the `keyword`. It does not move the scan. */
void table_column_scan_sql_values(struct secret_scan *scan, struct bytes keyword, struct bytes rest);
