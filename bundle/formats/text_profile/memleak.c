#include "formats/text_profile/memleak.h"

#include <math.h>

#include "base/limit.h"
#include "base/timestamp.h"
#include "formats/common/profile_text.h"
#include "formats/common/text_scan.h"
#include "model/stack_rewrite.h"

#define DAY (24 * HOUR)

struct memleak_reader {
    struct sink *sink;
    struct profile *profile;
    int64_t time; /* of the latest report; its date is arbitrary until add_date */
    bool in_stack;
    int64_t values[2];
    frame_list frames;
};

static void end_stack(struct memleak_reader *reader) {
    if (reader->in_stack)
        profile_add_sample(reader->profile,
                           pool_add_stack(reader->sink->pool, reader->frames.items, reader->frames.count), 0,
                           reader->values);
    reader->in_stack = false;
    reader->frames.count = 0;
}

static void end_report(struct memleak_reader *reader) {
    end_stack(reader);
    if (!reader->profile)
        return;
    profile_classify(reader->profile);
    sink_add_profile(reader->sink, TAKE(reader->profile));
}

static void begin_report(struct memleak_reader *reader, struct bytes line) {
    end_report(reader);
    reader->profile = profile_new(reader->sink->pool);
    reader->profile->mangled_names = true;
    profile_add_type(reader->profile, "inuse_objects", "count");
    profile_add_type(reader->profile, "inuse_space", "bytes");
    int64_t clock[3];
    if (!profile_text_scan(&line, "[%:%:%]", clock))
        return;
    int64_t time_of_day = clock[0] % 24 * HOUR + clock[1] % 60 * MINUTE + clock[2] % 60 * SECOND;
    reader->time = wrapping_add(reader->time, (time_of_day - reader->time % DAY + DAY) % DAY);
    reader->profile->time = reader->time;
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
    ptrdiff_t open = bytes_find_last(line, '[');
    if (bytes_ends_with(line, "]") && open > 0 && line.data[open - 1] == ' ') {
        object = bytes_skip(bytes_prefix(line, line.length - 1), (size_t)open + 1);
        line = bytes_trim(bytes_prefix(line, (size_t)open));
    }
    struct bytes symbol = text_scan_before(line, "+0x");
    rest = bytes_skip(line, symbol.length);
    if (bytes_is(symbol, "<null sym>"))
        symbol = bytes_of("");
    struct frame frame = profile_text_frame(pool, address, symbol, object);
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

/* Whether it is one of the tool's status messages, and no part of a report. */
static bool is_status_message(struct bytes line) {
    static const char *const starts[] = {"addr = ", "Attaching to ", "Executing '", "WARNING: ", "^C", "done"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (bytes_starts_with(line, starts[i]) && !bytes_contains(line, "+0x"))
            return true;
    return !line.length;
}

static bool read_line(struct memleak_reader *reader, struct bytes line) {
    int64_t numbers[2];
    if (is_report_header(line)) {
        begin_report(reader, line);
    } else if (parse_stack_header(line, numbers)) {
        if (!reader->profile)
            begin_report(reader, line);
        end_stack(reader);
        reader->in_stack = true;
        reader->values[0] = numbers[1];
        reader->values[1] = numbers[0];
    } else if (reader->profile && !is_status_message(line)) {
        bool is_frame = bytes_contains(line, "+0x") || bytes_contains(line, "[") || !bytes_contains(line, " ");
        if (!reader->in_stack || !is_frame || !limit_has_room(LIMIT_STACK_DEPTH, reader->frames.count))
            return false;
        vec_push(&reader->frames, parse_frame(reader->sink->pool, line));
    }
    return true;
}

/* Reports have only a time of day, in an unknown zone. Shifts all by whole days, so that the last is
 * nearest `mtime`. */
static void add_date(const struct memleak_reader *reader, int64_t mtime) {
    int64_t shift = profile_text_to_int64(round(((double)mtime - (double)reader->time) / (double)DAY));
    vec_each(profile, &reader->sink->evidence->profiles)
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
    struct memleak_reader reader = {.sink = sink, .time = DAY};
    struct profile_text text = {.in = in};
    for (struct bytes line; profile_text_next(&text, &line);)
        if (!read_line(&reader, line))
            profile_text_reject(&text);
    end_report(&reader);
    add_date(&reader, sink->mtime > DAY ? sink->mtime : timestamp_now());
    vec_free(&reader.frames);
    return profile_text_error(&text);
}

const struct format memleak_format = {.name = "memleak report", .bid = memleak_bid, .read = memleak_read};
