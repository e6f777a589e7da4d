/* Writes to standard error or standard output without waiting for the reader, so that a full pipe, a frozen ssh
 * session or Ctrl-S can't stop the event loop. What can't be written yet is kept for later.
 * O_NONBLOCK is not used: the flag is shared with the shell and every other process that has the same terminal. */
#pragma once

#include "base/buffer.h"

struct write_queue {
    int fd;
    struct buffer pending;
};

void write_queue_add(struct write_queue *queue, const char *text);

/* Writes until nothing is pending, or the reader has taken nothing for `timeout_ms`; -1 waits for ever.
 * True if nothing is pending. After a write error, such as a closed pipe, the text is dropped. */
bool write_queue_flush(struct write_queue *queue, int timeout_ms);
