/* Text contention profiles: Go's mutex and block profiles, and gperftools'. A record is "CYCLES COUNT @ ADDRESSES". */
#include "formats/legacy/legacy_text.h"

struct legacy_contention_state {
    int64_t cycles_per_second;
    bool may_be_scaled;
};

static void contention_header(struct legacy_profile *legacy, struct bytes line, void *state) {
    struct legacy_contention_state *contention = state;
    struct profile *profile = legacy->profile;
    profile_add_type(profile, "contentions", "count");
    profile_add_type(profile, "delay", "nanoseconds");
    profile->period_type = profile->types.items[0];
    profile->period = 1;
    profile->kind = bytes_starts_with(line, "--- contention:") ? PROFILE_BLOCK : PROFILE_MUTEX;
    contention->may_be_scaled = bytes_is(line, "--- mutex:");
}

/* Parses a line of "name = value". Unknown attributes are ignored. */
static bool read_attribute(struct profile *profile, struct legacy_contention_state *contention, struct bytes line) {
    int64_t milliseconds = 0;
    if (profile_text_scan(&line, "ms since reset = %", &milliseconds)) {
        profile->duration = profile_text_to_int64((double)MAX(milliseconds, 0) * 1e6);
        return true;
    }
    if (profile_text_scan(&line, "cycles/second = %", &contention->cycles_per_second))
        return true;
    if (profile_text_scan(&line, "sampling period = %", &profile->period))
        return true;
    return bytes_contains(line, "=");
}

static bool contention_line(struct legacy_profile *legacy, struct bytes line, void *state) {
    int64_t numbers[2];
    if (!profile_text_scan(&line, "% % @", numbers))
        return read_attribute(legacy->profile, state, line);
    if (!legacy_text_addresses(legacy, line))
        return false;
    legacy_add_sample(legacy, 0, (int64_t[]){numbers[1], numbers[0]});
    return true;
}

/* From 1.20 on, Go multiplies counts and cycles by the period as it samples, and writes the same header as before. */
static bool is_scaled(const struct profile *profile) {
    vec_each(value, &profile->values)
        if (*value % MAX(profile->period, 1) != 0)
            return false;
    return true;
}

static void contention_finish(struct legacy_profile *legacy, void *state) {
    const struct legacy_contention_state *contention = state;
    struct profile *profile = legacy->profile;
    double period = (double)MAX(profile->period, 1);
    if (contention->may_be_scaled && is_scaled(profile))
        period = 1;
    for (size_t i = 0; i < profile->samples.count; i++) {
        int64_t *values = profile_values(profile, i);
        values[0] = profile_text_to_int64((double)values[0] * period);
        if (contention->cycles_per_second > 0)
            values[1] =
                profile_text_to_int64((double)values[1] * period / ((double)contention->cycles_per_second / 1e9));
    }
}

static int contention_bid(struct bytes head) {
    struct bytes line = profile_text_next_in_head(&head);
    bool known = bytes_is(line, "--- mutex:") || bytes_is(line, "--- contention:") ||
                 (bytes_starts_with(line, "--- contentionz ") && !bytes_contains(head, "format = java"));
    return known ? BID_CERTAIN : BID_NO;
}

static struct error *contention_read(struct stream *in, struct sink *sink) {
    static const struct legacy_text_parser parser = {contention_header, contention_line, contention_finish};
    return legacy_text_read(in, sink, &parser, &(struct legacy_contention_state){0});
}

const struct format legacy_contention_format = {
    .name = "legacy contention profile",
    .bid = contention_bid,
    .read = contention_read,
};
