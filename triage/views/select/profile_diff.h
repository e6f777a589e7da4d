/* One profile less another, as pprof's -base and -diff_base compute it. */
#pragma once

#include "model/profile.h"

/* Subtracts `base`, which may be in another pool, from `profile`. With `marked`, the base's samples stay apart
 * under the label "pprof::base", and profile_total is then theirs. Only the sample types that both have are
 * kept. `type` must be among them, and is set to its new position. */
struct error *profile_diff_subtract(struct profile *profile, size_t *type, const struct profile *base, bool marked)
    MUST_USE;
