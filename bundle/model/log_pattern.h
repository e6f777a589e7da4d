/* Turns a log message or a URL into a pattern, by replacing the parts that vary from line to line with <*>. */
#pragma once

#include "base/buffer.h"

/* Appends `message`, masking ids, quoted text and the values of fields. An `error` field keeps its words. */
void log_pattern_add_message(struct buffer *out, struct bytes message);

/* Appends `url`, masking ids in the path and dropping the query's values: "/v1/kv/app/<*>?index&wait". */
void log_pattern_add_url(struct buffer *out, struct bytes url);

/* A client's address without its port. */
struct bytes log_pattern_host(struct bytes client);
