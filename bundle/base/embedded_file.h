/* Files that are built into a program, by cprof_embed in cmake/Embed.cmake. A table ends with a NULL name. */
#pragma once

#include "base/bytes.h"

struct embedded_file {
    const char *name; /* relative to the repository */
    struct bytes content;
};
