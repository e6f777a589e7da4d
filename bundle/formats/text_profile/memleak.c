#include "formats/text_profile/memleak.h"

#include <math.h>

#include "base/limit.h"
#include "base/timestamp.h"
#include "formats/common/profile_text.h"
#include "model/stack_rewrite.h"

#define DAY (24 * HOUR)

struct memleak_reader {
    struct sink *sink;
    struct profile *profile;
    int64_t time; /* of the latest report, on a made-up day until add_date */
    bool in_stack;
    int64_t values[2];
    frame_list frames;
};

static void end_stack(struct memleak_reader *memleak) {
    if (memleak->in_stack)
        profile_add_sample(memleak->profile,
                           pool_add_stack(memleak->sink->pool, memleak->frames.items, memleak->frames.count), 0,
                           memleak->values);
    memleak->in_stack = false;
    memleak->frames.count = 0;
}

static void end_report(struct memleak_reader *memleak) {
    end_stack(memleak);
    if (!memleak->profile)
        return;
    profile_classify(memleak->profile);
    sink_add_profile(memleak->sink, TAKE(memleak->profile));
}

static void begin_report(struct memleak_reader *memleak, struct bytes line) {
    end_report(memleak);
    memleak->profile = profile_new(memleak->sink->pool);
    memleak->profile->mangled_names = true;
    profile_add_type(memleak->profile, "inuse_objects", "count");
    profile_add_type(memleak->profile, "inuse_space", "bytes");
    int64_t clock[3];
    if (!profile_text_scan(&line, "[%:%:%]", clock))
        return;
    int64_t of_day = clock[0] % 24 * HOUR + clock[1] % 60 * MINUTE + clock[2] % 60 * SECOND;
    memleak->time = wrapping_add(memleak->time, (of_day - memleak->time % DAY + DAY) % DAY);
    memleak->profile->time = memleak->time;
}

/* "[ADDRESS] NAME+OFFSET [OBJECT]" from BCC, and "N [<ADDRESS>] NAME+OFFSET [FILE:LINE]" from libbpf-tools. */
static frame_id parse_frame(struct pool *pool, struct bytes line) {
    uint64_t address = 0;
    struct bytes rest = line;
    if (profile_text_scan(&rest, "% [<", &(int64_t){0})) {
        bytes_to_hex(bytes_cut(&rest, '>'), &address);
        line = bytes_trim(bytes_skip(rest, 1));
    } else if (bytes_starts_with(line, "0x") && bytes_to_hex(bytes_word(&rest), &address)) {
        line = bytes_trim(rest);
    }
    struct bytes object = bytes_of("");
    ptrdiff_t open = bytes_ends_with(line, "]") ? bytes_find_last(line, '[') : -1;
    if (open > 0 && line.data[open - 1] == ' ') {
        object = bytes_skip(bytes_prefix(line, line.length - 1), (size_t)open + 1);
        line = bytes_trim(bytes_prefix(line, (size_t)open));
    }
    ptrdiff_t offset = bytes_find(line, "+0x");
    struct bytes symbol = offset < 0 ? line : bytes_prefix(line, (size_t)offset);
    struct frame frame =
        profile_text_frame(pool, address, bytes_is(symbol, "<null sym>") ? bytes_of("") : symbol, object);
    rest = bytes_skip(line, symbol.length);
    bytes_word(&rest);
    profile_text_parse_location(pool, bytes_trim(rest), &frame);
    return pool_add_frame(pool, frame);
}

static bool is_report_header(struct bytes line) {
    return bytes_ends_with(line, " stacks with outstanding allocations:");
}

static bool parse_stack_header(struct bytes line, int64_t *numbers) {
    return profile_text_scan(&line, "% bytes in % allocations from stack", numbers);
}

/* What the tool says beside its reports. */
static bool is_status_message(struct bytes line) {
    static const char *const starts[] = {"addr = ", "Attaching to ", "Executing '", "WARNING: ", "^C", "done"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (bytes_starts_with(line, starts[i]) && !bytes_contains(line, "+0x"))
            return true;
    return !line.length;
}

static bool read_line(struct memleak_reader *memleak, struct bytes line) {
    int64_t numbers[2];
    if (is_report_header(line)) {
        begin_report(memleak, line);
    } else if (parse_stack_header(line, numbers)) {
        if (!memleak->profile)
            begin_report(memleak, line);
        end_stack(memleak);
        memleak->in_stack = true;
        memleak->values[0] = numbers[1];
        memleak->values[1] = numbers[0];
    } else if (memleak->profile && !is_status_message(line)) {
        bool is_frame = bytes_contains(line, "+0x") || bytes_contains(line, "[") || !bytes_contains(line, " ");
        if (!memleak->in_stack || !is_frame || !limit_has_room(LIMIT_STACK_DEPTH, memleak->frames.count))
            return false;
        vec_push(&memleak->frames, parse_frame(memleak->sink->pool, line));
    }
    return true;
}

/* Reports have only a time of day, in an unknown zone. The last gets the day that puts it nearest to `written`. */
static void add_date(const struct memleak_reader *memleak, int64_t written) {
    int64_t shift = profile_text_to_int64(round(((double)written - (double)memleak->time) / (double)DAY));
    vec_each(profile, &memleak->sink->evidence->profiles)
        if ((*profile)->time)
            (*profile)->time = MAX(wrapping_add((*profile)->time, (int64_t)((uint64_t)shift * (uint64_t)DAY)), 0);
}

static int memleak_bid(struct bytes head) {
    enum { LINES_OF_PREAMBLE = 20 };
    int64_t numbers[2];
    for (int i = 0; i < LINES_OF_PREAMBLE; i++) {
        struct bytes line = profile_text_next_in_head(&head);
        if ((is_report_header(line) && bytes_starts_with(line, "[")) || parse_stack_header(line, numbers))
            return BID_CERTAIN;
    }
    return BID_NO;
}

static struct error *memleak_read(struct stream *in, struct sink *sink) {
    struct memleak_reader memleak = {.sink = sink, .time = DAY};
    struct profile_text text = {.in = in};
    for (struct bytes line; profile_text_next(&text, &line);)
        if (!read_line(&memleak, line))
            profile_text_reject(&text);
    end_report(&memleak);
    add_date(&memleak, sink->mtime > DAY ? sink->mtime : timestamp_now());
    vec_free(&memleak.frames);
    return profile_text_error(&text);
}

const struct format memleak_format = {.name = "memleak report", .bid = memleak_bid, .read = memleak_read};
