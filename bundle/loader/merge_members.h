/* The last step of loading: moves each member's evidence to the target that the layout assigned. */
#pragma once

#include "model/bundle.h"

/* It also reports damaged members as problems, gives each target a unique name, and sorts the bundle's lists. */
void merge_members_into_targets(struct bundle *bundle);
