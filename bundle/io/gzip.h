/* gzip, through ISA-L: inflating as a stream, and deflating what is whole in memory. */
#pragma once

#include "base/buffer.h"
#include "io/stream.h"

bool gzip_has_magic(struct bytes head);

/* The inflated content of `packed`, which is borrowed. Members that follow one another are joined, and
 * anything else after a whole member is ignored, as gzip does. */
struct stream *gzip_inflate(struct stream *packed);

/* Appends `plain` to `packed` as one gzip member. The same input gives the same bytes. */
void gzip_deflate(struct bytes plain, struct buffer *packed);
