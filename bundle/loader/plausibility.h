/* Finds values that no machine can produce. They come from a faulty profiler or a damaged file, and must not become
 * findings. */
#pragma once

#include "model/bundle.h"

/* Adds a problem for each profile and series with such a value. The profile is left out of its target's `plausible`,
 * and the series' values become NaN. */
void plausibility_check(struct bundle *bundle);
