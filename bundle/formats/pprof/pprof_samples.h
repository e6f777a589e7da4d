/* The last walk over a Profile, where nearly all the time goes. */
#pragma once

#include "formats/pprof/pprof_decoder.h"

/* `decoder` holds the tables already. `message` is what stream_read_all gave of `source`: its memory is given up where
 * that of the stacks grows as fast, but for its strings. */
void pprof_samples_read(struct pprof_decoder *decoder, struct stream *source, struct bytes message);
