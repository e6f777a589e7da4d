/* A file that is compiled into a program. cprof_embed in cmake/Embed.cmake generates arrays of these, which end with
 * a NULL name. */
#pragma once

#include "base/bytes.h"

struct embedded_file {
    const char *name; /* relative to the repository */
    struct bytes content;
};
