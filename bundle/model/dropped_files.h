/* Files that the collector left out of a bundle to keep it within --max-size. */
#pragma once

#include "base/buffer.h"

struct dropped_file {
    const char *path;
    bool partly; /* only its start was dropped, as happens to a log */
};

/* Appends a list of their base names, such as "trace.out, the start of consul.log, heap.prof (4 of them)". */
void dropped_files_format(struct buffer *out, const struct dropped_file *files, size_t count);
