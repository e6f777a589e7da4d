/* Counts the open file descriptors and the TCP sockets of one process or of several. */
#pragma once

#include "system/procfs.h"

struct fd_counts;

struct fd_counts *fd_counts_new(void);
void fd_counts_free(struct fd_counts *counts);
DEFINE_AUTO(fd_counts, fd_counts_free)

/* Adds a process to the totals. Returns how many fds it has open, or NaN if they can't be read. */
double fd_counts_add_process(struct fd_counts *counts, pid_t pid);

/* Adds the keys "descriptors" and "tcp" to `object`. A socket that several fds refer to counts once in "tcp". */
void fd_counts_describe(const struct fd_counts *counts, cJSON *object);
