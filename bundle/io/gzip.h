/* gzip, using ISA-L: streaming decompression, and compression of a buffer. */
#pragma once

#include "base/buffer.h"
#include "io/stream.h"

bool gzip_has_magic(struct bytes head);

/* The decompressed size that the trailer of a whole gzip file states. It can be wrong: it is modulo 4 GiB, covers only
 * the last member, and is arbitrary in a damaged file. */
size_t gzip_stated_size(struct bytes file);

/* Returns a stream of the decompressed content of `in`, which is borrowed. As in gzip itself, consecutive members are
 * concatenated, and other data after a complete member is ignored. */
struct stream *gzip_inflate(struct stream *in);

/* Inflates a whole file into the empty `out`. Fails if the file is damaged, or its content is not exactly `size` bytes.
 */
bool gzip_inflate_exactly(struct bytes file, size_t size, struct buffer *out);

/* Appends `data` to `out` as one gzip member. Its header has no time, but ISA-L's bytes for the same data can still
 * differ between runs, rarely. Compare the inflated content. */
void gzip_deflate(struct bytes data, struct buffer *out);
