/* The function, file and line of an address. In inlined code, an address has several of these. */
#pragma once

#include <stdint.h>

#include "base/vec.h"

/* Its strings are borrowed from the binary. */
struct source_location {
    const char *function; /* still mangled */
    const char *file;     /* may be NULL */
    uint32_t line, start_line;
};

typedef VEC(struct source_location) source_locations;
