/* Combines profiles of one kind whose sample types differ, as they may after an upgrade or a change of profiler. */
#pragma once

#include "model/profile.h"

/* Finds the sample type in `other` that has the same name and unit as `profile`'s `type`. Their pools may differ. */
bool sample_types_find(const struct profile *profile, size_t type, const struct profile *other, size_t *position);

/* Removes the sample types that `other` lacks. `type` must be a shared one, and is updated to its new index. */
void sample_types_keep_shared(struct profile *profile, const struct profile *other, size_t *type);

/* Adds the samples of `other`, keeping only the shared sample types. Returns false if `type` is not one of them. */
bool sample_types_merge_shared(struct profile *into, const struct profile *other, size_t *type);
