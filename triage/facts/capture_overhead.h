/* What the capture itself made a Go service do, as cprof-debug recorded it in memstats.json. Work that runs under a
 * pprof handler is known by its stack. The garbage collector's is not, as it runs on the runtime's own goroutines. */
#pragma once

#include "facts/facts.h"

/* The share of the garbage collector's work, from 0 to 1, that the capture caused: the collections that it forced,
 * and of the others, its share of what was allocated. 0 where that was not recorded. */
double capture_overhead_gc_share(const struct facts *facts);
