/* A log that was exported as CSV or TSV with a header row. Each row is converted to a JSON object, so that the log
 * parser finds its time, source and text as it does in any JSON log. */
#pragma once

#include "base/buffer.h"

struct csv_export {
    char separator;
    size_t header_offset, header_length; /* in the head */
};

bool csv_export_detect(struct bytes head, struct csv_export *csv);

/* The length of the first row in `text`, whose cells may hold newlines; -1 if it does not end there. */
ptrdiff_t csv_export_row_length(const struct csv_export *csv, struct bytes text);

/* Appends `row` as a line of JSON. */
void csv_export_add_entry(const struct csv_export *csv, struct bytes header, struct bytes row, struct buffer *lines);
