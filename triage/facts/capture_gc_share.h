/* The work that the capture itself caused in a Go service, as cprof-debug recorded it in memstats.json. Work under a
 * pprof handler can be recognised by its stack. Garbage collection can't, as it runs on the runtime's goroutines. */
#pragma once

#include "facts/facts.h"

/* The share of the garbage collector's work, from 0 to 1, that the capture caused: all of the collections that it
 * forced, and the others in proportion to what it allocated. Returns 0 if that was not recorded. */
double capture_gc_share(const struct facts *facts);
