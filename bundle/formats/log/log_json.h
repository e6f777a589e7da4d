/* Log lines, and ends of lines, that are JSON objects. */
#pragma once

#include "base/buffer.h"
#include "model/log.h"
#include "parse/json.h"

/* Sets the line's time and level from `object`, and appends to `message` its message and then its other fields,
 * as key=value. False if it has no message. */
bool log_json_read(const cJSON *object, struct log_line *line, struct buffer *message);

/* Appends all fields of `object` in that way. */
void log_json_add_fields(const cJSON *object, struct buffer *message);

/* The same without its time, level, message and logger. */
void log_json_add_other_fields(const cJSON *object, struct buffer *message);

enum log_level log_json_level(const cJSON *object);
