/* Only our own bundles have checksums, so files are hashed once a manifest has been seen. It comes first, unless the
 * bundle was packed anew. The files that came before it then take a second pass. */
#pragma once

#include "loader/bundle_load.h"

/* No file of ours is this large. */
#define CHECKSUMS_MAX_FILE_BYTES ((uint64_t)1 << 30)

/* Reads the inputs again, and hashes the first `count` members. They must still be in the order of the walk.
 * An input that is a pipe is left out, unless it was kept. */
void checksums_add_missing(struct bundle *bundle, size_t count);
