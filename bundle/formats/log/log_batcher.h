/* Folds parsed lines into a sink's log in batches, on a second thread while the next batch is read. */
#pragma once

#include "formats/common/format.h"

struct log_batcher;

/* The sink's log is the feed's until it is freed, which also folds the last lines. */
struct log_batcher *log_batcher_new(struct sink *sink);
void log_batcher_free(struct log_batcher *feed);
DEFINE_AUTO(log_batcher, log_batcher_free)

/* It copies the line's time, level and message, and finds the request in that itself. */
void log_batcher_add(struct log_batcher *feed, const struct log_line *line);
