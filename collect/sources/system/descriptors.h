/* Counts the open file descriptors and the TCP sockets of one process or of several. */
#pragma once

#include "sources/system/procfs.h"

struct descriptors;

struct descriptors *descriptors_new(void);
void descriptors_free(struct descriptors *descriptors);
DEFINE_AUTO(descriptors, descriptors_free)

/* Adds a process to the totals. Returns how many fds it has open, or NaN if they can't be read. */
double descriptors_add_process(struct descriptors *descriptors, pid_t pid);

/* Adds the keys "descriptors" and "tcp" to `object`. A socket that several fds refer to counts once in "tcp". */
void descriptors_describe(const struct descriptors *descriptors, cJSON *object);
