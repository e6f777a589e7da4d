/* Where in the source an address is. An address has several places where functions were inlined: innermost first. */
#pragma once

#include <stdint.h>

#include "base/vec.h"

/* Its strings are borrowed from the binary. */
struct source_location {
    const char *function; /* as the linker has it */
    const char *file;     /* may be NULL */
    uint32_t line, start_line;
};

typedef VEC(struct source_location) source_locations;
