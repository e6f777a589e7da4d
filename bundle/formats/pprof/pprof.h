/* pprof's protobuf format, usually gzipped. A Profile (profile.proto) is a set of tables that refer to each other:
 *
 *     sample -> locations -> lines -> function -> strings
 *                        `-> mapping
 *
 *     pprof_read.c      recognizes the format, and decodes the tables
 *     pprof_samples.h   decodes the samples, which takes nearly all the time
 *     pprof_decoder.h   the state and the checks that those two share
 *     pprof_write.c     the encoder
 *     pprof_fields.h    the field numbers
 *     protobuf.h        the wire format */
#pragma once

#include "base/buffer.h"
#include "formats/common/format.h"

extern const struct format pprof_format;

/* Reads one profile, gzipped or not. The caller frees it. */
struct error *pprof_read(struct stream *in, struct pool *pool, struct profile **profile) MUST_USE;

/* Appends the profile to `out`, gzipped. */
void pprof_write(const struct profile *profile, struct buffer *out);
