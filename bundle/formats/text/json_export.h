/* A log that was exported as JSON in some form other than one entry on each line: indented, as one array, or nested in
 * the result of a query. */
#pragma once

#include "base/buffer.h"
#include "parse/json.h"

bool json_export_detect(struct bytes head);

/* Appends a line of JSON for each entry in `value`. */
void json_export_add_entries(const cJSON *value, struct buffer *lines);
