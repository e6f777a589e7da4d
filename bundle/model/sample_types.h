/* Profiles of one kind may differ in their sample types, as after an upgrade or a change of profiler. */
#pragma once

#include "model/profile.h"

/* Whether `other` has the sample type with the same unit, and where. They may be in different pools. */
bool sample_types_find(const struct profile *profile, size_t type, const struct profile *other, size_t *position);

/* Removes the sample types that `other` lacks. `type` is one that it has, and is set to its new position. */
void sample_types_keep_shared(struct profile *profile, const struct profile *other, size_t *type);

/* Adds the samples of `other`, on the sample types that both have. False if `type` is not among those. */
bool sample_types_merge_shared(struct profile *into, const struct profile *other, size_t *type);
