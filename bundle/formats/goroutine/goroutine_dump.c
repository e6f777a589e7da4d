#include "formats/goroutine/goroutine_dump.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/limit.h"
#include "formats/goroutine/go_crash.h"
#include "formats/goroutine/goroutine_line.h"
#include "formats/goroutine/goroutine_profiles.h"

/* Other lines may be interleaved with a dump. After this many in a row, a running goroutine starts a new dump. */
enum { OTHER_LINES_BETWEEN_DUMPS = 1000 };

enum goroutine_dump_state {
    STATE_OUTSIDE,            /* no dump has begun */
    STATE_BETWEEN_GOROUTINES, /* in a dump, between goroutines */
    STATE_SKIPPING,    /* in frames that are not counted: an ancestor's, or those of a goroutine that is unreadable */
    STATE_EXPECT_CALL, /* after a header, or a frame's second line */
    STATE_EXPECT_LOCATION, /* after a frame's first line */
};

struct goroutine_dump {
    struct goroutine_profiles *profiles;
    struct go_crash *crash;
    enum goroutine_dump_state state;
    size_t other_lines; /* since the last line of the dump */
    bool after_blank, after_separator, in_thread_section;
    bool after_creator; /* "created by" was seen outside a goroutine; if a location follows, a header was lost */
    uint64_t damaged_count, unreadable_count;

    struct parsed_goroutine goroutine;
    size_t depth;
    bool has_missing_lines;
    struct buffer status, calls, arguments, creator;
    struct buffer other_line; /* the latest other line, which is a C function if a "pc=" line follows */

    /* Among other lines, something that looks like a call counts as one only if a location follows. */
    bool call_is_unconfirmed;
    size_t calls_length, arguments_length; /* the buffers' lengths before that call, to undo it */
};

static void *goroutine_dump_open(struct sink *sink) {
    struct goroutine_dump *dump = xcalloc(1, sizeof *dump);
    dump->profiles = goroutine_profiles_new(sink);
    dump->crash = go_crash_new(sink, dump->profiles);
    return dump;
}

static void add_line(struct buffer *lines, struct bytes text) {
    char *end = buffer_reserve(lines, text.length + 1);
    memcpy(end, text.data, text.length);
    end[text.length] = '\n';
    buffer_set_length(lines, lines->length + text.length + 1);
}

/* `call` is a frame's first line, which starts with `name`. */
static void add_call(struct goroutine_dump *dump, struct bytes name, struct bytes call) {
    add_line(&dump->calls, name);
    add_line(&dump->arguments, bytes_skip(call, name.length));
    dump->state = STATE_EXPECT_LOCATION;
}

static void end_dump(struct goroutine_dump *dump) {
    go_crash_end_dump(dump->crash);
    goroutine_profiles_end_dump(dump->profiles);
    dump->in_thread_section = false;
}

static void append_location(struct goroutine_dump *dump, struct bytes location) {
    add_line(&dump->calls, location);
    dump->state = STATE_EXPECT_CALL;
    dump->depth++;
}

static bool is_stack_full(const struct goroutine_dump *dump) {
    return !limit_has_room(LIMIT_STACK_DEPTH, dump->depth) || dump->calls.length > 16 * limit_value(LIMIT_LINE_SIZE);
}

/* Passes the current goroutine on to the crash detector and the profiles. */
static void emit_goroutine(struct goroutine_dump *dump) {
    dump->state = STATE_BETWEEN_GOROUTINES;
    if (dump->has_missing_lines)
        dump->damaged_count++;
    dump->goroutine.status = buffer_bytes(&dump->status);
    dump->goroutine.calls = buffer_bytes(&dump->calls);
    dump->goroutine.arguments = buffer_bytes(&dump->arguments);
    dump->goroutine.creator = buffer_bytes(&dump->creator);
    if (dump->goroutine.id == 0) /* goroutine 0 is a thread's system stack */
        return;
    if (!dump->in_thread_section && go_crash_add_goroutine(dump->crash, &dump->goroutine))
        goroutine_profiles_end_dump(dump->profiles);
    goroutine_profiles_add(dump->profiles, &dump->goroutine);
}

/* Completes a frame. If the stack is then at its limit, the rest of the goroutine is skipped. */
static void add_location(struct goroutine_dump *dump, struct bytes location) {
    append_location(dump, location);
    if (!is_stack_full(dump))
        return;
    dump->goroutine.truncated = true;
    emit_goroutine(dump);
    dump->state = STATE_SKIPPING;
}

/* Ends the current frame, if its location line never came. */
static void end_frame_without_location(struct goroutine_dump *dump) {
    if (dump->state != STATE_EXPECT_LOCATION)
        return;
    if (dump->call_is_unconfirmed) {
        buffer_set_length(&dump->calls, dump->calls_length);
        buffer_set_length(&dump->arguments, dump->arguments_length);
        dump->state = STATE_EXPECT_CALL;
    } else {
        dump->has_missing_lines = true;
        add_location(dump, bytes_of(""));
    }
}

static bool is_in_stack(const struct goroutine_dump *dump) {
    return dump->state == STATE_EXPECT_CALL || dump->state == STATE_EXPECT_LOCATION;
}

static void end_goroutine(struct goroutine_dump *dump) {
    if (dump->state == STATE_EXPECT_LOCATION && !dump->call_is_unconfirmed)
        dump->goroutine.truncated = true;
    end_frame_without_location(dump);
    if (is_in_stack(dump))
        emit_goroutine(dump);
}

static void begin_goroutine(struct goroutine_dump *dump, const struct goroutine_header *header, int64_t time) {
    end_goroutine(dump);
    if (dump->other_lines >= OTHER_LINES_BETWEEN_DUMPS && bytes_starts_with(header->status, "running"))
        end_dump(dump);
    go_crash_begin_goroutine(dump->crash);
    dump->state = STATE_EXPECT_CALL;
    dump->after_creator = false;
    dump->goroutine =
        (struct parsed_goroutine){.id = header->id, .time = time, .in_thread_section = dump->in_thread_section};
    dump->depth = 0;
    dump->has_missing_lines = false;
    buffer_set_length(&dump->status, 0);
    buffer_set_length(&dump->calls, 0);
    buffer_set_length(&dump->arguments, 0);
    buffer_set_length(&dump->creator, 0);
    goroutine_line_add_status(header, &dump->status);
}

static void read_call(struct goroutine_dump *dump, struct bytes name, struct bytes call) {
    end_frame_without_location(dump);
    if (dump->state != STATE_EXPECT_CALL)
        return;
    dump->call_is_unconfirmed = dump->other_lines || (dump->after_blank && dump->depth);
    dump->calls_length = dump->calls.length;
    dump->arguments_length = dump->arguments.length;
    add_call(dump, name, call);
}

/* A frame of C code is "NAME" followed by "[FILE:LINE ]pc=0x...", or a single line with no name. */
static bool read_c_frame(struct goroutine_dump *dump, struct bytes text) {
    struct bytes location = bytes_of("");
    struct bytes name = buffer_bytes(&dump->other_line);
    if (bytes_starts_with(text, "non-Go function at pc=")) {
        name = bytes_of("non-Go function");
    } else if (!dump->other_lines) {
        return false;
    } else if (!bytes_starts_with(text, "pc=0x")) {
        if (!goroutine_line_location(text, &location) || !bytes_contains(text, " pc=0x"))
            return false;
    }
    add_call(dump, name, name);
    add_location(dump, location);
    return true;
}

static bool is_elision(struct bytes text) {
    return bytes_ends_with(text, " frames elided...") || bytes_ends_with(text, "; stack unavailable");
}

static bool read_in_stack(struct goroutine_dump *dump, struct bytes text) {
    struct bytes part;
    if (dump->state == STATE_EXPECT_LOCATION && goroutine_line_location(text, &part)) {
        add_location(dump, part);
    } else if (goroutine_line_creator(text, &part, &dump->goroutine.parent)) {
        end_frame_without_location(dump);
        buffer_add(&dump->creator, part);
        end_goroutine(dump);
    } else if (goroutine_line_call(text, &part)) {
        read_call(dump, part, text);
    } else if (is_elision(text)) {
        dump->goroutine.truncated = true;
    } else {
        return dump->state == STATE_EXPECT_CALL && read_c_frame(dump, text);
    }
    return true;
}

static bool read_outside_stack(struct goroutine_dump *dump, struct bytes text) {
    struct bytes part;
    if (goroutine_line_creator(text, &part, &(int64_t){0})) {
        dump->after_creator = dump->state != STATE_SKIPPING;
        if (dump->state == STATE_SKIPPING)
            dump->state = STATE_BETWEEN_GOROUTINES;
        return dump->state != STATE_OUTSIDE;
    }
    if (dump->after_creator && goroutine_line_location(text, &part)) {
        dump->after_creator = false;
        dump->unreadable_count++;
        return true;
    }
    if (dump->state == STATE_OUTSIDE && !go_crash_is_pending(dump->crash))
        return false;
    /* Frames without arguments are left for go_recovered_panic.h, which needs their location lines. */
    bool is_location = goroutine_line_location(text, &part) && !dump->other_lines;
    return is_location || goroutine_line_call(text, &part) || is_elision(text);
}

/* Returns whether the line is part of a traceback. */
static bool read_line(struct goroutine_dump *dump, struct bytes text, int64_t time) {
    struct goroutine_header header;
    bool is_traceback = true;
    if (goroutine_line_header(text, &header)) {
        begin_goroutine(dump, &header, time);
    } else if (bytes_starts_with(text, "[originating from goroutine ") || bytes_is(text, "runtime stack:")) {
        end_goroutine(dump);
        dump->state = STATE_SKIPPING;
    } else if (is_in_stack(dump)) {
        is_traceback = read_in_stack(dump, text);
    } else {
        is_traceback = read_outside_stack(dump, text);
    }
    if (is_traceback) {
        dump->other_lines = 0;
        dump->after_blank = false;
    }
    return is_traceback;
}

static void read_other_line(struct goroutine_dump *dump, const struct text_line *line) {
    bool is_preamble = go_crash_is_preamble(line->message);
    if (is_preamble)
        end_goroutine(dump);
    if (is_preamble && dump->after_separator && bytes_starts_with(line->message, "SIG")) {
        dump->in_thread_section = true;
    } else {
        if (is_preamble) {
            end_dump(dump);
            dump->state = STATE_OUTSIDE;
        }
        go_crash_read_line(dump->crash, line);
    }
    if (goroutine_line_resembles_header(text_line_from(line, "goroutine "))) {
        end_goroutine(dump);
        dump->unreadable_count++;
        dump->state = STATE_SKIPPING;
    }
    dump->after_separator = bytes_is(line->text, "-----");
    dump->other_lines++;
    if (dump->other_lines >= OTHER_LINES_BETWEEN_DUMPS)
        dump->after_creator = false;
    if (is_in_stack(dump)) {
        buffer_set_length(&dump->other_line, 0);
        buffer_add(&dump->other_line, line->text);
    }
}

static bool goroutine_dump_parse_line(void *state, const struct text_line *line) {
    struct goroutine_dump *dump = state;
    if (!line->text.length) {
        dump->after_blank = true;
        return false;
    }
    /* Some loggers put the header on the line of their own message. */
    if (!bytes_starts_with(line->text, "goroutine ") &&
        goroutine_line_header(line->text, &(struct goroutine_header){0}))
        go_crash_read_line(dump->crash, line);
    if (read_line(dump, line->text, line->time))
        return true;
    read_other_line(dump, line);
    return false;
}

/* Nearly all of a dump is frames. */
static void read_plain_frames(struct goroutine_dump *dump, struct bytes *rest) {
    if (dump->other_lines || dump->after_blank)
        return;
    for (struct bytes name, location;
         dump->state == STATE_EXPECT_CALL && goroutine_line_plain_frame(rest, &name, &location);) {
        add_call(dump, name, (struct bytes){name.data, (size_t)(location.data - name.data) - strlen("\n\t")});
        add_location(dump, location);
    }
}

static bool read_plain_line(struct goroutine_dump *dump, struct bytes line, int64_t time) {
    if (!line.length) {
        dump->after_blank = true;
        return true;
    }
    bool has_no_prefix =
        bytes_starts_with(line, "goroutine ") || bytes_consume(&line, "\t") || !bytes_ends_with(line, ":");
    return has_no_prefix && !memchr(line.data, '\0', line.length) && read_line(dump, line, time);
}

void goroutine_dump_read_plain(void *state, struct stream *in, int64_t time) {
    enum { LOOKAHEAD_BYTES = 4 << 10 };
    struct goroutine_dump *dump = state;
    for (;;) {
        struct bytes ahead = bytes_prefix(stream_peek(in, LOOKAHEAD_BYTES), limit_value(LIMIT_LINE_SIZE));
        struct bytes rest = ahead;
        read_plain_frames(dump, &rest);
        const char *newline = memchr(rest.data, '\n', rest.length);
        if (newline) {
            struct bytes line = bytes_prefix(rest, (size_t)(newline - rest.data));
            if (read_plain_line(dump, line, time))
                rest = bytes_skip(rest, line.length + 1);
        }
        if (rest.length == ahead.length)
            return;
        stream_skip(in, ahead.length - rest.length);
    }
}

/* Go truncates a `debug=2` dump at 64 MiB, in the middle of a line and with no notice. */
static bool ends_in_mid_stack(const struct goroutine_dump *dump) {
    struct bytes last = buffer_bytes(&dump->other_line);
    bool is_start_of_call = dump->other_lines == 1 && !dump->after_blank && bytes_contains(bytes_cut(&last, ' '), ".");
    return dump->state == STATE_EXPECT_CALL && (is_start_of_call || (!dump->depth && !dump->goroutine.truncated));
}

static struct error *describe_losses(const struct goroutine_dump *dump) {
    AUTO_BUFFER text = {0};
    if (dump->unreadable_count)
        buffer_printf(&text,
                      "%" PRIu64 " of its goroutines could not be read, because the header is missing or damaged",
                      dump->unreadable_count);
    if (dump->damaged_count)
        buffer_printf(&text,
                      "%slines are missing from %" PRIu64 " of its goroutines' stacks, so it was cut short or edited",
                      text.length ? ", and " : "", dump->damaged_count);
    return text.length ? error_new("%s; what is there was used", buffer_text(&text)) : NULL;
}

static struct error *goroutine_dump_close(void *state) {
    struct goroutine_dump *dump = state;
    if (ends_in_mid_stack(dump)) {
        dump->has_missing_lines = true;
        dump->goroutine.truncated = true;
    }
    end_goroutine(dump);
    go_crash_close(dump->crash);
    struct error *err = goroutine_profiles_finish(dump->profiles);
    if (!err)
        err = describe_losses(dump);
    goroutine_profiles_free(dump->profiles);
    struct buffer *buffers[] = {&dump->status, &dump->calls, &dump->arguments, &dump->creator, &dump->other_line};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    free(dump);
    return err;
}

static bool goroutine_dump_is_idle(const void *state) {
    const struct goroutine_dump *dump = state;
    bool dump_is_over =
        dump->state == STATE_OUTSIDE || (!is_in_stack(dump) && dump->other_lines >= OTHER_LINES_BETWEEN_DUMPS);
    return dump_is_over && !dump->after_creator && go_crash_is_idle(dump->crash);
}

/* Only five bytes count, so "fault address" is shortened to a part that does not also match "default". */
static const char *const keywords[] = {"goroutine ", "ted by ", "runtime",     "panic",      "Panic",
                                       "PANIC",      "recover", "fatal error", "lt address", "xception 0x",
                                       "SIGQUIT",    "SIGSEGV", "SIGABRT",     "SIGBUS",     "SIGILL",
                                       "SIGFPE",     "SIGTRAP", "SIGSYS",      "SIGSTKFLT",  NULL};

const struct line_parser goroutine_dump_parser = {
    .open = goroutine_dump_open,
    .parse_line = goroutine_dump_parse_line,
    .close = goroutine_dump_close,
    .keywords = keywords,
    .is_idle = goroutine_dump_is_idle,
};
