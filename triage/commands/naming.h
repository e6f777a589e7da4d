/* Gives a bundle's functions the names that views and rules see: bare addresses are named from the user's binaries,
 * linker names are demangled, and the frames that a profile asks to have dropped are dropped. */
#pragma once

#include "archive/bundle.h"
#include "commands/flags.h"
#include "symbols/symbolizer.h"

/* Opens `binaries`, and any program among `paths`, as in pprof's `BINARY PROFILE`. `paths` is left with the rest. */
struct error *naming_open(struct arena *arena, struct words binaries, struct words *paths,
                          struct symbolizer **symbolizer) MUST_USE;

/* What goes wrong becomes one of the bundle's problems. */
void naming_apply(struct symbolizer *symbolizer, bool keep_final_names, struct bundle *bundle);
