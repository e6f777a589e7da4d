#include "views/select/time_range.h"

#include "base/timestamp.h"
#include "base/units.h"

#define DAY (24 * HOUR)

static void keep_earlier(int64_t *earliest, int64_t time) {
    if (time > 0 && (!*earliest || time < *earliest))
        *earliest = time;
}

static int64_t start_of(const struct bundle *bundle) {
    int64_t start = 0;
    vec_each(target, &bundle->targets) {
        vec_each(profile, &(*target)->evidence.profiles)
            keep_earlier(&start, (*profile)->time);
        keep_earlier(&start, (*target)->evidence.log.first);
    }
    return bundle->start > 0 ? bundle->start : start;
}

static bool parse_clock(struct bytes text, int64_t *since_midnight, int64_t *precision) {
    static const struct { int64_t unit, limit; } parts[] = {{HOUR, 24}, {MINUTE, 60}, {SECOND, 60}};
    size_t count = 0;
    for (*since_midnight = 0; text.length && count < COUNT_OF(parts); count++) {
        int64_t number = 0;
        if (!bytes_to_int(bytes_cut(&text, ':'), &number) || number < 0 || number >= parts[count].limit)
            return false;
        *since_midnight += number * parts[count].unit;
        *precision = parts[count].unit;
    }
    return count >= 2 && text.length == 0;
}

/* Returns the offset from `start` to the nearest occurrence of that time of day. A bundle may run past midnight. */
static int64_t offset_to_clock(int64_t start, int64_t since_midnight) {
    int64_t offset = since_midnight - start % DAY;
    if (offset < -DAY / 2)
        return offset + DAY;
    if (offset > DAY / 2)
        return offset - DAY;
    return offset;
}

struct error *time_range_parse_moment(const struct bundle *bundle, const char *text, int64_t *first, int64_t *last) {
    int64_t precision = SECOND;
    if (!timestamp_parse(bytes_of(text), first)) {
        int64_t start = start_of(bundle);
        int64_t offset = 0;
        if (parse_clock(bytes_of(text), &offset, &precision))
            offset = offset_to_clock(start, offset);
        else if (!units_parse_duration(bytes_of(text), &offset))
            return error_new("\"%s\" is not a time; write 10:02:30 (UTC), 2026-03-01T10:02:30Z, or 90s from the start",
                             text);
        if (!start)
            return error_new("%s does not say when it starts, so \"%s\" has no place in it", bundle->path, text);
        *first = wrapping_add(start, offset);
    }
    *last = wrapping_add(*first, precision - 1);
    return NULL;
}

struct error *time_range_parse(const struct bundle *bundle, const char *from, const char *to,
                               struct time_range *range) {
    int64_t unused = 0;
    *range = (struct time_range){0};
    struct error *err = NULL;
    if (from)
        err = time_range_parse_moment(bundle, from, &range->from, &unused);
    if (!err && to)
        err = time_range_parse_moment(bundle, to, &unused, &range->to);
    if (!err && from && to && range->from > range->to)
        err = error_new("--from %s is later than --to %s", from, to);
    return err;
}
