/* The sampler's library is built into cprof-debug, but the loader needs a file. The command may execute programs long
 * after the collector has gone, so that file is put in a cache, under a name that follows its content, and stays. */
#pragma once

#include "base/error.h"

#define PRELOAD_LIBRARY_NAME "libcprof-heap-"

/* Gives its absolute path, which the caller frees. */
struct error *preload_library_install(char **path) MUST_USE;
