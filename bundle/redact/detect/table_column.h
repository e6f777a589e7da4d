/* Masks the cells of a column whose header names a secret: in CSV, in the tables that command-line tools print, and in
 * SQL's INSERT and COPY. A table ends at the first line with a different number of cells. */
#pragma once

#include "redact/scan/scan.h"

/* Masks `line` as a row of the current table, or else tries it as a header. Does not move the scan. */
void table_column_scan_line(struct secret_scan *scan, struct bytes line);

/* Masks "(name, password) VALUES ('bob', '...')". `rest` follows the `keyword` VALUES. Does not move the scan. */
void table_column_scan_sql_values(struct secret_scan *scan, struct bytes keyword, struct bytes rest);
