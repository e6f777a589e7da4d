/* The last pass over a Profile, which reads the samples. */
#pragma once

#include "formats/pprof/pprof_decoder.h"
#include "io/stream.h"

/* `decoder` must already hold the tables. `message` is all of `source`, from stream_read_all. If most stacks are new to
 * the pool, the parts of `message` that have been read are released, except for the strings. */
void pprof_samples_read(struct pprof_decoder *decoder, struct stream *source, struct bytes message);
