/* Finds the lines since a given time, in a log file and in the files that it was rotated to.
 * A plain file is searched by bisection on its lines' timestamps. A compressed file is read from its start. */
#pragma once

#include <sys/types.h>

#include "base/bytes.h"

/* Returns the start of the line that `offset` is in, or `offset` itself if that line is too long to search. */
off_t log_history_line_start(int fd, off_t offset);

/* Returns the start of the first line from `since` on. If the lines have no timestamps, the file's modification time
 * decides for all of them. */
off_t log_history_find(int fd, int64_t since);

/* Reads the rotated files, oldest first. */
struct log_history;

/* `path` and `fd` are the live file's. At most the newest `max_bytes` are read. */
struct log_history *log_history_open(const char *path, int fd, int64_t since, uint64_t max_bytes);
void log_history_free(struct log_history *history);

/* Does a bounded amount of work, which may give no lines. Returns false at the end. */
bool log_history_next(struct log_history *history, struct bytes *lines);

/* The first file that was left out, in whole or in part, and why; or NULL. */
const char *log_history_gap(const struct log_history *history);
