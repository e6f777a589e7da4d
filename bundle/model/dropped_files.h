/* What was left out of a bundle to make it fit. */
#pragma once

#include "base/buffer.h"

struct dropped_file {
    const char *path;
    bool partly; /* only its start, as of a log */
};

/* Appends them by name, as in "trace.out, the start of consul.log, heap.prof (4 of them)". */
void dropped_files_format(struct buffer *out, const struct dropped_file *files, size_t count);
