/* The text heap and contention profiles of Java agents: attributes, records, and then each address's name. */
#include "formats/legacy/legacy_text.h"

enum { HEAP_SAMPLING_RATE = 512 << 10 };

static void java_header(struct legacy_profile *legacy, struct bytes line, void *state) {
    (void)state;
    struct profile *profile = legacy->profile;
    if (bytes_starts_with(line, "--- heapz")) {
        profile_add_type(profile, "inuse_objects", "count");
        profile_add_type(profile, "inuse_space", "bytes");
        profile->kind = PROFILE_HEAP;
    } else {
        profile_add_type(profile, "contentions", "count");
        profile_add_type(profile, "delay", "microseconds");
        profile->kind = PROFILE_MUTEX;
    }
}

static bool read_attribute(struct profile *profile, struct bytes line) {
    int64_t milliseconds = 0;
    if (profile_text_scan(&line, "resolution =", NULL))
        vec_last(&profile->types)->unit = pool_add_string(profile->pool, line);
    else if (profile_text_scan(&line, "sampling period = %", &profile->period))
        profile->period_type = profile->types.items[0];
    else if (profile_text_scan(&line, "ms since reset = %", &milliseconds))
        profile->duration = profile_text_to_int64((double)MAX(milliseconds, 0) * 1e6);
    else
        return bytes_contains(line, "=");
    return true;
}

static bool java_line(struct legacy_profile *legacy, struct bytes line, void *state) {
    (void)state;
    struct profile *profile = legacy->profile;
    int64_t numbers[2];
    if (!profile_text_scan(&line, "% % @", numbers))
        return legacy_add_name(legacy, line) || read_attribute(profile, line);
    if (!legacy_text_addresses(legacy, line))
        return false;
    int64_t values[] = {numbers[1], numbers[0]};
    if (profile->kind == PROFILE_HEAP)
        legacy_unsample(HEAP_SAMPLING_RATE, values, values);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = (int64_t)((uint64_t)values[i] * (uint64_t)MAX(profile->period, 1));
    legacy_add_sample(legacy, 0, values);
    return true;
}

static int java_bid(struct bytes head) {
    struct bytes line = profile_text_next_in_head(&head);
    bool known = bytes_is(line, "--- heapz 1 ---") ||
                 (bytes_is(line, "--- contentionz 1 ---") && bytes_contains(head, "format = java"));
    return known ? BID_CERTAIN : BID_NO;
}

static struct error *java_read(struct stream *in, struct sink *sink) {
    static const struct legacy_text_parser parser = {.header = java_header, .line = java_line};
    return legacy_text_read(in, sink, &parser, NULL);
}

const struct format legacy_java_format = {.name = "legacy Java profile", .bid = java_bid, .read = java_read};
