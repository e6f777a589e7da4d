/* gzip, using ISA-L: streaming decompression and compression. */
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

/* ISA-L's compression levels. At 1 and 2, up to one run in 500 gives other bytes for the same data, depending on
 * the addresses of its buffers. */
enum gzip_level {
    GZIP_LOW_MEMORY = 1, /* for the many files that are in progress at once */
    GZIP_FAST = 2,
    GZIP_REPRODUCIBLE = 3,
};

/* Compresses one gzip member, whose header has no time. Each call appends whatever is ready to `out`. */
struct gzip_writer;

struct gzip_writer *gzip_writer_new(enum gzip_level level);
void gzip_writer_free(struct gzip_writer *writer);
DEFINE_AUTO(gzip_writer, gzip_writer_free)

void gzip_writer_add(struct gzip_writer *writer, struct bytes data, struct buffer *out);
void gzip_writer_finish(struct gzip_writer *writer, struct buffer *out);

/* Ends without the trailer. A reader gets all the data, and then sees that the member is truncated. */
void gzip_writer_finish_truncated(struct gzip_writer *writer, struct buffer *out);

/* Appends `data` to `out` as one gzip member. The same data always gives the same bytes. */
void gzip_deflate(struct bytes data, struct buffer *out);
