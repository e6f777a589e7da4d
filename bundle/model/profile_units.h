/* What a profile's values amount to. */
#pragma once

#include "model/profile.h"

/* The time that 1 of the default sample type stands for: by its unit, or else by the sampling period. NaN if neither
 * is a time. */
double profile_seconds_per_unit(const struct profile *profile);
