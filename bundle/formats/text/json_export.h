/* A log that was exported as JSON, other than a line an entry: indented, as one array, or inside a query's result. */
#pragma once

#include "base/buffer.h"
#include "parse/json.h"

bool json_export_detect(struct bytes head);

/* Appends a line of JSON for each entry in `value`. */
void json_export_add_entries(const cJSON *value, struct buffer *lines);
