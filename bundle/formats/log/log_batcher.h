/* Adds parsed lines to a sink's log in batches. A second thread adds one batch while the next is being filled. */
#pragma once

#include "formats/common/format.h"

struct log_batcher;

/* The sink's log must not be used until the batcher is freed, which also adds the last lines. */
struct log_batcher *log_batcher_new(struct sink *sink);
void log_batcher_free(struct log_batcher *batcher);
DEFINE_AUTO(log_batcher, log_batcher_free)

/* Copies the line's time, level and message. The request, if any, is extracted from the message later. */
void log_batcher_add(struct log_batcher *batcher, const struct log_line *line);
