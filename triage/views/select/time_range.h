/* A stretch of a bundle's time, as a user names it. */
#pragma once

#include "loader/bundle_load.h"

/* Both ends belong to it. 0 is an open end. */
struct time_range {
    int64_t from, to;
};

/* Reads a date and time, a time of day in UTC ("10:02" or "10:02:30"), or a time since the bundle's start ("90s").
 * `last` is the end of what was named: "10:02" lasts a minute. */
struct error *time_range_parse_moment(const struct bundle *bundle, const char *text, int64_t *first, int64_t *last)
    MUST_USE;

/* Either end may be NULL. */
struct error *time_range_parse(const struct bundle *bundle, const char *from, const char *to, struct time_range *period)
    MUST_USE;

/* An unknown time is only in a period with no ends. */
static inline bool time_range_contains(struct time_range period, int64_t time) {
    if (!time)
        return !period.from && !period.to;
    return (!period.from || time >= period.from) && (!period.to || time <= period.to);
}
