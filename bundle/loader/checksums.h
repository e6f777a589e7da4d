/* Only our own bundles have checksums, so files are hashed only once a manifest has been read. It normally comes first.
 * If the bundle was repacked in another order, the files before it are hashed in a second pass. */
#pragma once

#include "model/bundle.h"

/* The collector never writes a larger file. */
#define CHECKSUMS_MAX_FILE_BYTES ((uint64_t)1 << 30)

/* Reads the inputs again, and hashes the first `count` members. The members must still be in the order of the walk.
 * A pipe is skipped, unless it was kept in memory. */
void checksums_add_missing(struct bundle *bundle, size_t count);
