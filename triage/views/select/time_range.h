/* Parses --from, --to and the time of a snapshot. */
#pragma once

#include "model/bundle.h"

/* Both ends are inclusive. 0 is an open end. */
struct time_range {
    int64_t from, to;
};

/* Parses a date and time, a time of day in UTC ("10:02" or "10:02:30"), or an offset from the bundle's start ("90s").
 * `first` and `last` are the instants that the text covers: "10:02" is a whole minute. */
struct error *time_range_parse_moment(const struct bundle *bundle, const char *text, int64_t *first, int64_t *last)
    MUST_USE;

/* `from` and `to` may be NULL. */
struct error *time_range_parse(const struct bundle *bundle, const char *from, const char *to, struct time_range *range)
    MUST_USE;

/* An unknown time, 0, is only in a range that is open at both ends. */
static inline bool time_range_contains(struct time_range range, int64_t time) {
    if (!time)
        return !range.from && !range.to;
    return (!range.from || time >= range.from) && (!range.to || time <= range.to);
}
