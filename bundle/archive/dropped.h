/* What was left out of a bundle to make it fit. */
#pragma once

#include "base/buffer.h"

struct dropped {
    const char *path;
    bool partly; /* only its start, as of a log */
};

/* Appends them by name, as in "trace.out, the start of consul.log, heap.prof (4 of them)". */
void dropped_add_list(struct buffer *out, const struct dropped *files, size_t count);
