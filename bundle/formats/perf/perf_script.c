#include "formats/perf/perf_script.h"

#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/limit.h"
#include "formats/common/profile_text.h"
#include "formats/perf/perf_line.h"
#include "formats/perf/perf_totals.h"
#include "model/stack_rewrite.h"

struct perf_script_reader {
    struct pool *pool;
    struct perf_totals *totals;
    struct interner *frame_lines; /* most lines come again, and are parsed once */
    VEC(struct frame) parsed;
    double first_time, last_time; /* in seconds; negative before the first */
    bool too_many_events, has_event_names;

    bool in_sample;
    bool frame_from_header; /* what looks like one may be the event's fields, if a call graph follows */
    string_id event;
    labels_id labels;
    int64_t period;
    VEC(struct frame) frames;
    frame_list stack;
};

/* perf 6.1 can give the innermost of an address's inlined frames the name and the object of the outermost. */
static bool is_misnamed(const struct perf_script_reader *script, size_t at) {
    const struct frame *frames = script->frames.items;
    if (frames[at].flags || (at && frames[at - 1].address == frames[at].address))
        return false;
    size_t outer = at + 1;
    while (outer < script->frames.count && frames[outer].address == frames[at].address && frames[outer].flags)
        outer++;
    return outer > at + 1 && outer < script->frames.count && frames[outer].address == frames[at].address &&
           frames[outer].function == frames[at].function;
}

static stack_id finish_stack(struct perf_script_reader *script) {
    struct frame *frames = script->frames.items;
    for (size_t i = script->frames.count; i-- > 1;) {
        if (!(frames[i - 1].flags & FRAME_INLINED))
            continue;
        if (frames[i - 1].address == frames[i].address)
            frames[i - 1].mapping = frames[i].mapping;
        else /* perf also marks a function that its debugging information knows by another name */
            frames[i - 1].flags &= ~(uint32_t)FRAME_INLINED;
    }
    script->stack.count = 0;
    for (size_t i = 0; i < script->frames.count; i++) {
        struct frame frame = frames[i];
        if (i && frame.flags & FRAME_UNNAMED && frame.address)
            frame.address--; /* from the return address back into the call, for whoever names it later */
        if (!is_misnamed(script, i))
            vec_push(&script->stack, pool_add_frame(script->pool, frame));
    }
    return pool_add_stack(script->pool, script->stack.items, script->stack.count);
}

static void end_sample(struct perf_script_reader *script) {
    if (script->in_sample && !perf_totals_add(script->totals, script->event,
                                              (struct sample){finish_stack(script), script->labels}, script->period))
        script->too_many_events = true;
    script->in_sample = false;
    script->frames.count = 0;
}

static bool add_frame(struct perf_script_reader *script, struct bytes line) {
    uint32_t known = interner_find(script->frame_lines, line);
    if (known == INTERNER_NOT_FOUND) {
        struct perf_frame text;
        if (!perf_line_frame(line, &text))
            return false;
        bool inlined = bytes_is(text.object, "inlined");
        struct frame frame =
            profile_text_frame(script->pool, text.address, text.symbol, inlined ? bytes_of("") : text.object);
        frame.flags |= inlined ? FRAME_INLINED : 0;
        known = interner_add(script->frame_lines, line);
        vec_push(&script->parsed, frame);
    }
    if (script->frame_from_header)
        script->frames.count = 0;
    script->frame_from_header = false;
    if (limit_has_room(LIMIT_STACK_DEPTH, script->frames.count))
        vec_push(&script->frames, *vec_at(&script->parsed, known));
    return true;
}

/* `-F +srcline` puts "FILE:LINE", or else "OBJECT[ADDRESS]", under each frame. */
static bool add_source_line(struct perf_script_reader *script, struct bytes line) {
    if (!script->frames.count)
        return false;
    struct frame *frame = vec_last(&script->frames);
    if (bytes_ends_with(line, " (inlined)")) {
        line.length -= strlen(" (inlined)");
        frame->flags |= FRAME_INLINED;
    }
    return profile_text_parse_location(script->pool, line, frame) || bytes_ends_with(line, "]");
}

static labels_id make_labels(struct pool *pool, const struct perf_sample_header *heading) {
    struct label labels[3];
    size_t count = 0;
    if (heading->thread.length)
        labels[count++] = (struct label){.key = pool_add_string(pool, bytes_of("thread")),
                                         .text = pool_add_string(pool, heading->thread)};
    if (heading->pid > 0)
        labels[count++] = (struct label){.key = pool_add_string(pool, bytes_of("pid")), .number = heading->pid};
    if (heading->tid > 0)
        labels[count++] = (struct label){.key = pool_add_string(pool, bytes_of("tid")), .number = heading->tid};
    return pool_add_labels(pool, labels, count);
}

static void begin_sample(struct perf_script_reader *script, const struct perf_sample_header *heading) {
    end_sample(script);
    if (bytes_starts_with(heading->rest, "PERF_RECORD_") || bytes_starts_with(heading->event, "PERF_RECORD_"))
        return;
    script->in_sample = true;
    script->event = pool_add_string(script->pool, heading->event);
    script->has_event_names |= script->event != 0;
    script->labels = make_labels(script->pool, heading);
    script->period = heading->period;
    script->frame_from_header = heading->rest.length && add_frame(script, heading->rest);
    if (heading->seconds >= 0) {
        script->first_time = script->first_time < 0 ? heading->seconds : MIN(script->first_time, heading->seconds);
        script->last_time = MAX(script->last_time, heading->seconds);
    }
}

/* A thread may be called "dd" or "cc1", so a heading is tried before a frame, unless the line is known as one. */
static bool read_line(struct perf_script_reader *script, struct bytes line) {
    struct perf_sample_header heading;
    if (script->in_sample && interner_find(script->frame_lines, line) != INTERNER_NOT_FOUND)
        return add_frame(script, line);
    if (perf_line_header(line, &heading)) {
        begin_sample(script, &heading);
        return true;
    }
    if (!line.length || line.data[0] == '#' || bytes_starts_with(line, "PERF_RECORD_"))
        return true;
    if (script->in_sample && (add_frame(script, line) || add_source_line(script, line)))
        return true;
    end_sample(script); /* it may have been a heading, whose frames are not this sample's */
    return false;
}

/* Where headings can't be known by their content, perf's own indentation tells them from frames. */
static bool read_bare_line(struct perf_script_reader *script, struct bytes untrimmed) {
    struct bytes line = bytes_trim(untrimmed);
    struct perf_sample_header heading;
    bool is_frame = bytes_starts_with(untrimmed, "\t");
    if (!line.length || line.data[0] == '#') {
        end_sample(script);
        return true;
    }
    if (!is_frame && bytes_starts_with(untrimmed, "  ") && !perf_line_from_address(untrimmed).length &&
        add_source_line(script, line))
        return true;
    if (!is_frame || !script->in_sample) {
        perf_line_bare_header(is_frame ? bytes_of("") : untrimmed, &heading);
        begin_sample(script, &heading);
    }
    return !is_frame || add_frame(script, line);
}

/* Many a word is a number in hex, as are two of the months that a log's lines start with. */
static bool is_surely_frame(struct bytes line, bool indented) {
    struct perf_frame frame;
    return perf_line_frame(bytes_trim(line), &frame) &&
           (indented || bytes_starts_with(frame.object, "/") || bytes_starts_with(frame.object, "[") ||
            bytes_is(frame.object, "inlined"));
}

static bool has_sample_headers(struct bytes head) {
    enum { LINES_OF_WARNINGS = 20 };
    for (int i = 0; i < LINES_OF_WARNINGS; i++) {
        struct perf_sample_header heading;
        struct bytes line = profile_text_next_in_head(&head);
        if (!perf_line_header(line, &heading))
            continue;
        struct bytes after = head;
        bool ends_in_frame = heading.rest.length && perf_line_from_address(line).data == heading.rest.data;
        if (ends_in_frame || is_surely_frame(heading.rest, false) ||
            is_surely_frame(profile_text_next_in_head(&after), bytes_starts_with(head, "\t")))
            return true;
    }
    return false;
}

/* Tables have wide columns too, but of decimal numbers, or of short words such as "dc1". */
static bool has_address_column(struct bytes head) {
    enum { LINES = 100 };
    size_t frames = 0;
    size_t others = 0;
    bool has_letters = false;
    for (int i = 0; i < LINES && head.length; i++) {
        struct bytes line = bytes_cut(&head, '\n');
        struct bytes rest = perf_line_from_address(line);
        struct bytes address = bytes_word(&rest);
        frames += address.length && !bytes_starts_with(address, "0x");
        others += !address.length && bytes_trim(line).length && line.data[0] != '#';
        has_letters |= address.length > 3 && !bytes_to_int(address, &(int64_t){0});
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
    AUTO(perf_totals) events = perf_totals_new(sink->pool);
    AUTO(interner) frame_lines = interner_new();
    struct perf_script_reader script = {
        .pool = sink->pool, .totals = events, .frame_lines = frame_lines, .first_time = -1, .last_time = -1};
    struct profile_text text = {.in = in};
    struct bytes head = bytes_prefix(stream_peek(in, FORMAT_HEAD_BYTES), FORMAT_HEAD_BYTES);
    bool bare = !has_sample_headers(head) && has_address_column(head);
    for (struct bytes line; profile_text_next(&text, &line);)
        if (!(bare ? read_bare_line(&script, text.untrimmed) : read_line(&script, line)))
            profile_text_reject(&text);
    end_sample(&script);
    vec_free(&script.parsed);
    vec_free(&script.frames);
    vec_free(&script.stack);

    struct profile *profile = perf_totals_profile(events);
    if (!profile)
        return error_new("it holds no samples; check that the process ran while `perf record` did");
    profile->mangled_names = true;
    profile->duration = profile_text_to_int64((script.last_time - script.first_time) * 1e9 + 0.5);
    profile_classify(profile);
    if (!script.has_event_names) /* unless told otherwise, perf samples the CPU */
        profile_set_kind(profile, PROFILE_CPU);
    sink_add_profile(sink, profile);
    if (script.too_many_events)
        return error_new("it has more than %d events; the later ones were left out", MAX_SAMPLE_TYPES / 2);
    return profile_text_error(&text);
}

const struct format perf_script_format = {.name = "perf script", .bid = perf_script_bid, .read = perf_script_read};
