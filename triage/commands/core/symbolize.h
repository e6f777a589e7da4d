/* Gives a loaded bundle's functions their final names. It demangles names, resolves bare addresses from the user's
 * binaries, and applies a profile's own drop_frames pattern. */
#pragma once

#include "cli/flags.h"
#include "model/bundle.h"
#include "symbols/symbolizer.h"

/* Opens `binaries` and any executable in `paths`, as in pprof's `BINARY PROFILE`. Those are removed from `paths`. */
struct error *symbolize_open(struct arena *arena, struct string_list binaries, struct string_list *paths,
                             struct symbolizer **symbolizer) MUST_USE;

/* Errors are added to the bundle's problems. */
void symbolize_bundle(struct symbolizer *symbolizer, bool keep_final_names, struct bundle *bundle);
