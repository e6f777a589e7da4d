#include "formats/perf/perf_script.h"

#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/limit.h"
#include "formats/common/label.h"
#include "formats/common/profile_text.h"
#include "formats/perf/perf_line.h"
#include "formats/perf/perf_totals.h"
#include "model/stack_rewrite.h"

struct perf_script_reader {
    struct pool *pool;
    struct perf_totals *totals;
    struct interner *frame_lines; /* a cache: most frame lines repeat, and are parsed only once */
    VEC(struct frame) parsed;
    double first_time, last_time; /* in seconds; negative before the first */
    bool too_many_events, has_event_names;

    bool in_sample;
    bool frame_from_header; /* the header's last part looked like a frame; it was not one if more frames follow */
    string_id event;
    labels_id labels;
    int64_t period;
    VEC(struct frame) frames;
    frame_list stack;
};

/* perf 6.1 can give the innermost of an address's inlined frames the name and the object of the outermost. */
static bool is_misnamed(const struct perf_script_reader *reader, size_t index) {
    const struct frame *frames = reader->frames.items;
    if (frames[index].flags || (index && frames[index - 1].address == frames[index].address))
        return false;
    size_t outer = index + 1;
    while (outer < reader->frames.count && frames[outer].address == frames[index].address && frames[outer].flags)
        outer++;
    return outer > index + 1 && outer < reader->frames.count && frames[outer].address == frames[index].address &&
           frames[outer].function == frames[index].function;
}

static stack_id finish_stack(struct perf_script_reader *reader) {
    struct frame *frames = reader->frames.items;
    for (size_t i = reader->frames.count; i-- > 1;) {
        if (!(frames[i - 1].flags & FRAME_INLINED))
            continue;
        if (frames[i - 1].address == frames[i].address)
            frames[i - 1].mapping = frames[i].mapping;
        else /* perf also marks a function that its debugging information knows by another name */
            frames[i - 1].flags &= ~(uint32_t)FRAME_INLINED;
    }
    reader->stack.count = 0;
    for (size_t i = 0; i < reader->frames.count; i++) {
        struct frame frame = frames[i];
        if (i && frame.flags & FRAME_UNNAMED && frame.address)
            frame.address--; /* from the return address back into the call, for whoever names it later */
        if (!is_misnamed(reader, i))
            vec_push(&reader->stack, pool_add_frame(reader->pool, frame));
    }
    return pool_add_stack(reader->pool, reader->stack.items, reader->stack.count);
}

static void end_sample(struct perf_script_reader *reader) {
    if (reader->in_sample && !perf_totals_add(reader->totals, reader->event,
                                              (struct sample){finish_stack(reader), reader->labels}, reader->period))
        reader->too_many_events = true;
    reader->in_sample = false;
    reader->frames.count = 0;
}

static bool add_frame(struct perf_script_reader *reader, struct bytes line) {
    uint32_t known = interner_find(reader->frame_lines, line);
    if (known == INTERNER_NOT_FOUND) {
        struct perf_frame text;
        if (!perf_line_frame(line, &text))
            return false;
        bool inlined = bytes_is(text.object, "inlined");
        struct frame frame =
            profile_text_frame(reader->pool, text.address, text.symbol, inlined ? bytes_of("") : text.object);
        if (inlined)
            frame.flags |= FRAME_INLINED;
        known = interner_add(reader->frame_lines, line);
        vec_push(&reader->parsed, frame);
    }
    if (reader->frame_from_header)
        reader->frames.count = 0;
    reader->frame_from_header = false;
    if (limit_has_room(LIMIT_STACK_DEPTH, reader->frames.count))
        vec_push(&reader->frames, *vec_at(&reader->parsed, known));
    return true;
}

/* `-F +srcline` puts "FILE:LINE", or else "OBJECT[ADDRESS]", under each frame. */
static bool add_source_line(struct perf_script_reader *reader, struct bytes line) {
    if (!reader->frames.count)
        return false;
    struct frame *frame = vec_last(&reader->frames);
    if (bytes_ends_with(line, " (inlined)")) {
        line.length -= strlen(" (inlined)");
        frame->flags |= FRAME_INLINED;
    }
    return profile_text_parse_location(reader->pool, line, frame) || bytes_ends_with(line, "]");
}

static labels_id make_labels(struct pool *pool, const struct perf_sample_header *header) {
    struct label labels[3];
    size_t count = 0;
    if (header->thread.length)
        labels[count++] = label_with_text(pool, "thread", header->thread);
    if (header->pid > 0)
        labels[count++] = label_with_number(pool, "pid", header->pid);
    if (header->tid > 0)
        labels[count++] = label_with_number(pool, "tid", header->tid);
    return pool_add_labels(pool, labels, count);
}

static void begin_sample(struct perf_script_reader *reader, const struct perf_sample_header *header) {
    end_sample(reader);
    if (bytes_starts_with(header->rest, "PERF_RECORD_") || bytes_starts_with(header->event, "PERF_RECORD_"))
        return;
    reader->in_sample = true;
    reader->event = pool_add_string(reader->pool, header->event);
    if (reader->event)
        reader->has_event_names = true;
    reader->labels = make_labels(reader->pool, header);
    reader->period = header->period;
    reader->frame_from_header = header->rest.length && add_frame(reader, header->rest);
    if (header->seconds >= 0) {
        if (reader->first_time < 0 || header->seconds < reader->first_time)
            reader->first_time = header->seconds;
        reader->last_time = MAX(reader->last_time, header->seconds);
    }
}

/* A thread's name may look like hex ("dd", "cc1"), so a line is tried as a header first, unless it is a known frame. */
static bool read_line(struct perf_script_reader *reader, struct bytes line) {
    struct perf_sample_header header;
    if (reader->in_sample && interner_find(reader->frame_lines, line) != INTERNER_NOT_FOUND)
        return add_frame(reader, line);
    if (perf_line_header(line, &header)) {
        begin_sample(reader, &header);
        return true;
    }
    if (!line.length || line.data[0] == '#' || bytes_starts_with(line, "PERF_RECORD_"))
        return true;
    if (reader->in_sample && add_frame(reader, line))
        return true;
    if (reader->in_sample && add_source_line(reader, line))
        return true;
    end_sample(reader); /* it may have been a header, and the next frames would then not be this sample's */
    return false;
}

/* For output whose headers cannot be recognized by their content. perf's indentation tells them from frames. */
static bool read_bare_line(struct perf_script_reader *reader, struct bytes untrimmed) {
    struct bytes line = bytes_trim(untrimmed);
    struct perf_sample_header header;
    bool is_frame = bytes_starts_with(untrimmed, "\t");
    if (!line.length || line.data[0] == '#') {
        end_sample(reader);
        return true;
    }
    if (!is_frame && bytes_starts_with(untrimmed, "  ") && !perf_line_from_address(untrimmed).length &&
        add_source_line(reader, line))
        return true;
    if (!is_frame || !reader->in_sample) {
        perf_line_bare_header(is_frame ? bytes_of("") : untrimmed, &header);
        begin_sample(reader, &header);
    }
    return !is_frame || add_frame(reader, line);
}

/* Many words are valid hex, including "Feb" and "Dec" at the start of a syslog line, so more evidence is needed. */
static bool is_surely_frame(struct bytes line, bool indented) {
    struct perf_frame frame;
    return perf_line_frame(bytes_trim(line), &frame) &&
           (indented || bytes_starts_with(frame.object, "/") || bytes_starts_with(frame.object, "[") ||
            bytes_is(frame.object, "inlined"));
}

static bool has_sample_headers(struct bytes head) {
    enum { LINES_OF_WARNINGS = 20 };
    for (int i = 0; i < LINES_OF_WARNINGS; i++) {
        struct perf_sample_header header;
        struct bytes line = profile_text_next_in_head(&head);
        if (!perf_line_header(line, &header))
            continue;
        struct bytes after = head;
        bool ends_in_frame = header.rest.length && perf_line_from_address(line).data == header.rest.data;
        if (ends_in_frame || is_surely_frame(header.rest, false) ||
            is_surely_frame(profile_text_next_in_head(&after), bytes_starts_with(head, "\t")))
            return true;
    }
    return false;
}

/* Other tables have wide columns too, but they hold decimal numbers, or short words such as "dc1". */
static bool has_address_column(struct bytes head) {
    enum { LINES = 100 };
    size_t frames = 0;
    size_t others = 0;
    bool has_letters = false;
    for (int i = 0; i < LINES && head.length; i++) {
        struct bytes line = bytes_cut(&head, '\n');
        struct bytes rest = perf_line_from_address(line);
        struct bytes address = bytes_word(&rest);
        if (address.length && !bytes_starts_with(address, "0x"))
            frames++;
        if (!address.length && bytes_trim(line).length && line.data[0] != '#')
            others++;
        if (address.length > 3 && !bytes_to_int(address, &(int64_t){0}))
            has_letters = true;
    }
    return has_letters && frames > 1 && frames >= others;
}

static int perf_script_bid(struct bytes head) {
    if (has_sample_headers(head))
        return BID_CERTAIN;
    if (bytes_starts_with(head, "# ========") && bytes_contains(head, "# perf version"))
        return BID_LIKELY + 1;
    return has_address_column(head) ? BID_WEAK : BID_NO;
}

static struct error *perf_script_read(struct stream *in, struct sink *sink) {
    AUTO(perf_totals) totals = perf_totals_new(sink->pool);
    AUTO(interner) frame_lines = interner_new();
    struct perf_script_reader reader = {
        .pool = sink->pool, .totals = totals, .frame_lines = frame_lines, .first_time = -1, .last_time = -1};
    struct profile_text text = {.in = in};
    struct bytes head = format_peek_head(in);
    bool is_bare = !has_sample_headers(head) && has_address_column(head);
    for (struct bytes line; profile_text_next(&text, &line);) {
        bool is_valid = is_bare ? read_bare_line(&reader, text.untrimmed) : read_line(&reader, line);
        if (!is_valid)
            profile_text_reject(&text);
    }
    end_sample(&reader);
    vec_free(&reader.parsed);
    vec_free(&reader.frames);
    vec_free(&reader.stack);

    struct profile *profile = perf_totals_profile(totals);
    if (!profile)
        return error_new("it holds no samples; check that the process ran while `perf record` did");
    profile->mangled_names = true;
    profile->duration = profile_text_to_int64((reader.last_time - reader.first_time) * 1e9 + 0.5);
    profile_classify(profile);
    if (!reader.has_event_names) /* unless told otherwise, perf samples the CPU */
        profile_set_kind(profile, PROFILE_CPU);
    sink_add_profile(sink, profile);
    if (reader.too_many_events)
        return error_new("it has more than %d events; the later ones were left out", MAX_SAMPLE_TYPES / 2);
    return profile_text_error(&text);
}

const struct format perf_script_format = {.name = "perf script", .bid = perf_script_bid, .read = perf_script_read};
