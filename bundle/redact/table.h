/* Secrets that a column's name gives away: in CSV, in the tables that command-line tools print, and in SQL's INSERT. */
#pragma once

#include "base/bytes.h"

enum { TABLE_MAX_COLUMNS = 64 };

/* The header in force. A table ends at the first line that has another number of cells. */
struct table {
    size_t columns;                   /* 0 outside a table */
    char delimiter;                   /* ' ' stands for two or more spaces */
    bool is_certain;                  /* the header can't be a sentence or a row of names and values */
    uint8_t kinds[TABLE_MAX_COLUMNS]; /* enum secret_kind */
};

struct scan;

/* Masks `line` as a row of the current table, or else reads it as a header. It does not move the scan. */
void table_scan_line(struct scan *scan, struct bytes line);

/* For "(name, password) VALUES ('bob', '...')". `rest` follows the `keyword`. It does not move the scan. */
void table_scan_sql_values(struct scan *scan, struct bytes keyword, struct bytes rest);
