/* Figures that no machine can produce come from a faulty profiler or a damaged file. They must not become findings. */
#pragma once

#include "archive/bundle.h"

/* Takes each profile and series with such a figure out of the evidence, and adds a problem for it. */
void plausibility_check(struct bundle *bundle);
