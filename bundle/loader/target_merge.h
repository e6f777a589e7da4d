/* The last step of loading: from members that know their targets to targets that hold their evidence. */
#pragma once

#include "loader/bundle_load.h"

/* Also lists the damaged members as problems, and puts the bundle's tables in their order. */
void target_merge_members(struct bundle *bundle);
