#include "model/profile_units.h"

#include <math.h>

static double seconds_in(const char *unit) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"nanoseconds", 1e-9}, {"microseconds", 1e-6}, {"milliseconds", 1e-3}, {"seconds", 1}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].seconds;
    return NAN;
}

double profile_seconds_per_unit(const struct profile *profile) {
    double seconds = seconds_in(profile_type_unit(profile, profile->default_type));
    if (isnan(seconds) && profile->period > 0)
        seconds = (double)profile->period * seconds_in(pool_string(profile->pool, profile->period_type.unit));
    return seconds;
}
