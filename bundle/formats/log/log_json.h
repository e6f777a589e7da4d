/* Reads log entries that are JSON objects, and renders their fields as key=value text. A JSON log then gives the same
 * messages as the same logger's text form. */
#pragma once

#include "base/buffer.h"
#include "model/log.h"
#include "parse/json.h"

/* Sets the line's time and level from `object`, and appends its message and then its other fields to `message`.
 * Returns false if it has neither a message nor both a time and a level. */
bool log_json_read(const cJSON *object, struct log_line *line, struct buffer *message);

/* Appends all fields of `object`. */
void log_json_add_fields(const cJSON *object, struct buffer *message);

/* Appends all fields except the time, level, message and logger. */
void log_json_add_other_fields(const cJSON *object, struct buffer *message);

enum log_level log_json_level(const cJSON *object);
