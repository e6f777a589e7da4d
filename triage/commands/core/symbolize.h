/* Gives a bundle's functions the names that views and rules see: bare addresses are named from the user's binaries,
 * linker names are demangled, and the frames that a profile asks to have dropped are dropped. */
#pragma once

#include "cli/flags.h"
#include "loader/bundle_load.h"
#include "symbols/symbolizer.h"

/* Opens `binaries`, and any program among `paths`, as in pprof's `BINARY PROFILE`. `paths` is left with the rest. */
struct error *symbolize_open(struct arena *arena, struct string_list binaries, struct string_list *paths,
                             struct symbolizer **symbolizer) MUST_USE;

/* What goes wrong becomes one of the bundle's problems. */
void symbolize_bundle(struct symbolizer *symbolizer, bool keep_final_names, struct bundle *bundle);
