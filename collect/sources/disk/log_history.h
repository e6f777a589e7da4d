/* Where the lines since a given time are, in a log file and in the files that it was rotated to. */
#pragma once

#include <sys/types.h>

#include "base/bytes.h"

/* The start of the line that holds the byte before `offset`, or `offset` itself after a line's end. */
off_t log_history_line_start(int descriptor, off_t offset);

/* The start of the first line from `since` on. A file whose lines have no times counts as a whole by its own time. */
off_t log_history_find(int descriptor, int64_t since);

/* Reads the rotated files, oldest first. */
struct log_history;

/* `path` and `descriptor` are the live file's. It takes the newest `room` bytes at most. */
struct log_history *log_history_open(const char *path, int descriptor, int64_t since, uint64_t room);
void log_history_free(struct log_history *past);

/* Does a bounded piece of work, which may give no lines. False at the end. */
bool log_history_next(struct log_history *past, struct bytes *lines);

/* The first file that was left out, in whole or in part, and why; or NULL. */
const char *log_history_gap(const struct log_history *past);
