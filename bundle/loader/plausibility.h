/* Figures that no machine can produce come from a faulty profiler or a damaged file. They must not become findings. */
#pragma once

#include "loader/bundle_load.h"

/* Adds a problem for each profile and series with such a figure. The profile is left out of its target's `plausible`,
 * and the series' values become NaN. */
void plausibility_check(struct bundle *bundle);
