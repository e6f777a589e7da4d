/* gzip, using ISA-L: streaming decompression, and compression of a buffer. */
#pragma once

#include "base/buffer.h"
#include "io/stream.h"

bool gzip_has_magic(struct bytes head);

/* Returns a stream of the decompressed content of `in`, which is borrowed. As in gzip itself, consecutive members are
 * concatenated, and other data after a complete member is ignored. */
struct stream *gzip_inflate(struct stream *in);

/* Appends `data` to `out` as one gzip member. The output is deterministic. */
void gzip_deflate(struct bytes data, struct buffer *out);
