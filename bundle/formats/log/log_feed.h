/* Folds parsed lines into a sink's log in batches, on a second thread while the next batch is read. */
#pragma once

#include "formats/format.h"

struct log_feed;

/* The sink's log is the feed's until it is freed, which also folds the last lines. */
struct log_feed *log_feed_new(struct sink *sink);
void log_feed_free(struct log_feed *feed);
DEFINE_AUTO(log_feed, log_feed_free)

/* It copies the line's time, level and message, and finds the request in that itself. */
void log_feed_add(struct log_feed *feed, const struct log_line *line);
