/* Writes the preload library, which is embedded in cprof-debug, to a file that the dynamic loader can open. The
 * command may exec programs long after the collector has exited, so the file stays in a cache directory. Its name
 * has a hash of its content. */
#pragma once

#include "base/error.h"

#define PRELOAD_LIBRARY_NAME "libcprof-heap-"

/* Sets `path` to its absolute path, which the caller frees. */
struct error *preload_library_install(char **path) MUST_USE;
