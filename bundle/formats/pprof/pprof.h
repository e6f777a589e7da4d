/* pprof's protobuf format, as profile.proto describes it. */
#pragma once

#include "base/buffer.h"
#include "formats/common/format.h"

extern const struct format pprof_format;

/* Reads one profile, gzipped or not. The caller frees it. */
struct error *pprof_read(struct stream *in, struct pool *pool, struct profile **profile) MUST_USE;

/* Appends the profile to `out`, gzipped. */
void pprof_write(const struct profile *profile, struct buffer *out);
