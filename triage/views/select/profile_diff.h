/* Subtracts one profile from another, as pprof's -base and -diff_base do. */
#pragma once

#include "model/profile.h"

/* Subtracts `base`, which may be in another pool, from `profile`. With `label_base`, the base's samples stay separate
 * under the label "pprof::base", and profile_total then returns their total. Only the sample types that both profiles
 * have are kept. `type` must be one of them, and is set to its new index. */
struct error *profile_diff_subtract(struct profile *profile, size_t *type, const struct profile *base, bool label_base)
    MUST_USE;
