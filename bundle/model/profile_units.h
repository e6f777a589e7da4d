/* Converts a profile's values to seconds. */
#pragma once

#include "model/profile.h"

/* The seconds that a value of 1 in the default sample type represents. It comes from the type's unit, or failing that
 * from the sampling period. It is NaN if neither is a time. */
double profile_seconds_per_unit(const struct profile *profile);
