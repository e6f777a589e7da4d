/* Go's `debug=1` profiles that count stacks: goroutine, threadcreate and a program's own. */
#include <inttypes.h>

#include "formats/legacy/legacy_text.h"

struct legacy_count_state {
    int64_t stated, found;
};

/* Returns "goroutine" for "goroutine profile: total 10", and nothing for any other kind of line. */
static struct bytes parse_header(struct bytes line, int64_t *total) {
    struct bytes name = bytes_word(&line);
    if (!profile_text_scan(&line, "profile: total %", total) || line.length)
        return bytes_of("");
    return name;
}

static void count_header(struct legacy_profile *legacy, struct bytes line, void *state) {
    struct legacy_count_state *counts = state;
    AUTO_FREE char *name = bytes_dup(parse_header(line, &counts->stated));
    profile_add_type(legacy->profile, name, "count");
    legacy->profile->period_type = legacy->profile->types.items[0];
    legacy->profile->period = 1;
}

static bool count_line(struct legacy_profile *legacy, struct bytes line, void *state) {
    struct legacy_count_state *counts = state;
    int64_t count = 0;
    if (!profile_text_scan(&line, "% @", &count) || !legacy_text_addresses(legacy, line))
        return false;
    legacy_add_sample(legacy, 0, &count);
    counts->found = wrapping_add(counts->found, count);
    return true;
}

static int count_bid(struct bytes head) {
    return parse_header(profile_text_next_in_head(&head), &(int64_t){0}).length ? BID_CERTAIN : BID_NO;
}

static struct error *count_read(struct stream *in, struct sink *sink) {
    static const struct legacy_text_parser parser = {.header = count_header, .line = count_line};
    struct legacy_count_state counts = {0};
    struct error *err = legacy_text_read(in, sink, &parser, &counts);
    if (err || counts.found >= counts.stated)
        return err;
    return error_new("its stacks add up to %" PRId64 " of the %" PRId64 " that it states, so it was cut short; "
                     "what is there was used",
                     counts.found, counts.stated);
}

const struct format legacy_count_format = {.name = "Go text profile", .bid = count_bid, .read = count_read};
