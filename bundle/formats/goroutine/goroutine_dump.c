#include "formats/goroutine/goroutine_dump.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/limit.h"
#include "formats/goroutine/go_crash.h"
#include "formats/goroutine/goroutine_fold.h"
#include "formats/goroutine/goroutine_line.h"

/* Any number of other lines may stand inside a dump. After this many, a running goroutine starts a new one. */
enum { OTHER_LINES_BETWEEN_DUMPS = 1000 };

enum part {
    OUTSIDE,    /* no dump has begun */
    BETWEEN,    /* in a dump, between goroutines */
    SKIPPED,    /* in frames that are not counted: an ancestor's, or those of a goroutine that is unreadable */
    CALLS,      /* after a header, or a frame's second line */
    CALL_PLACE, /* after a frame's first line */
};

struct goroutine_dump {
    struct goroutine_fold *fold;
    struct go_crash *crash;
    enum part part;
    size_t other_lines; /* since the last line of the dump */
    bool after_blank, after_rule, in_threads;
    bool after_creator; /* of a goroutine whose header is lost, if a place follows; or else a sentence */
    uint64_t damaged, unreadable;

    struct goroutine goroutine;
    size_t depth;
    bool broken;
    struct buffer status, calls, arguments, creator;
    struct buffer other_line; /* the latest: a C function is known only by the line under it */

    /* A line that looks like a call and stands among other lines is one only if a place follows. */
    bool call_is_doubtful;
    size_t calls_length, arguments_length; /* before that call */
};

static void *goroutine_dump_open(struct sink *sink) {
    struct goroutine_dump *dump = xcalloc(1, sizeof *dump);
    dump->fold = goroutine_fold_new(sink);
    dump->crash = go_crash_new(sink, dump->fold);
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
    dump->part = CALL_PLACE;
}

static void end_goroutine(struct goroutine_dump *dump);

static void add_place(struct goroutine_dump *dump, struct bytes place) {
    add_line(&dump->calls, place);
    dump->part = CALLS;
    if (limit_has_room(LIMIT_ON_STACK_DEPTH, ++dump->depth) &&
        dump->calls.length <= 16 * limit_value(LIMIT_ON_LINE_SIZE))
        return;
    dump->goroutine.cut = true;
    end_goroutine(dump);
    dump->part = SKIPPED;
}

/* Ends a frame whose second line has not come. */
static void miss_place(struct goroutine_dump *dump) {
    if (dump->part != CALL_PLACE)
        return;
    if (dump->call_is_doubtful) {
        buffer_set_length(&dump->calls, dump->calls_length);
        buffer_set_length(&dump->arguments, dump->arguments_length);
        dump->part = CALLS;
    } else {
        dump->broken = true;
        add_place(dump, bytes_of(""));
    }
}

static void end_dump(struct goroutine_dump *dump) {
    go_crash_end_dump(dump->crash);
    goroutine_fold_end_dump(dump->fold);
    dump->in_threads = false;
}

static void end_goroutine(struct goroutine_dump *dump) {
    dump->goroutine.cut |= dump->part == CALL_PLACE && !dump->call_is_doubtful;
    miss_place(dump);
    if (dump->part < CALLS)
        return;
    dump->part = BETWEEN;
    dump->damaged += dump->broken;
    dump->goroutine.status = buffer_bytes(&dump->status);
    dump->goroutine.calls = buffer_bytes(&dump->calls);
    dump->goroutine.arguments = buffer_bytes(&dump->arguments);
    dump->goroutine.creator = buffer_bytes(&dump->creator);
    if (dump->goroutine.id == 0) /* which is a thread's own stack */
        return;
    if (!dump->in_threads && go_crash_add_goroutine(dump->crash, &dump->goroutine))
        goroutine_fold_end_dump(dump->fold);
    goroutine_fold_add(dump->fold, &dump->goroutine);
}

static void begin_goroutine(struct goroutine_dump *dump, const struct goroutine_header *header, int64_t time) {
    end_goroutine(dump);
    if (dump->other_lines >= OTHER_LINES_BETWEEN_DUMPS && bytes_starts_with(header->status, "running"))
        end_dump(dump);
    go_crash_begin_goroutine(dump->crash);
    dump->part = CALLS;
    dump->after_creator = false;
    dump->goroutine = (struct goroutine){.id = header->id, .time = time, .by_its_thread = dump->in_threads};
    dump->depth = 0;
    dump->broken = false;
    buffer_set_length(&dump->status, 0);
    buffer_set_length(&dump->calls, 0);
    buffer_set_length(&dump->arguments, 0);
    buffer_set_length(&dump->creator, 0);
    goroutine_line_add_status(header, &dump->status);
}

static void take_call(struct goroutine_dump *dump, struct bytes name, struct bytes call) {
    miss_place(dump);
    if (dump->part != CALLS)
        return;
    dump->call_is_doubtful = dump->other_lines || (dump->after_blank && dump->depth);
    dump->calls_length = dump->calls.length;
    dump->arguments_length = dump->arguments.length;
    add_call(dump, name, call);
}

/* A frame of C code is "NAME" over "[FILE:LINE ]pc=0x...", or one line without a name. */
static bool take_c_frame(struct goroutine_dump *dump, struct bytes text) {
    struct bytes place = bytes_of("");
    struct bytes name = buffer_bytes(&dump->other_line);
    if (bytes_starts_with(text, "non-Go function at pc="))
        name = bytes_of("non-Go function");
    else if (!dump->other_lines || !(bytes_starts_with(text, "pc=0x") ||
                                     (goroutine_line_place(text, &place) && bytes_contains(text, " pc=0x"))))
        return false;
    add_call(dump, name, name);
    add_place(dump, place);
    return true;
}

static bool is_elision(struct bytes text) {
    return bytes_ends_with(text, " frames elided...") || bytes_ends_with(text, "; stack unavailable");
}

static bool take_in_stack(struct goroutine_dump *dump, struct bytes text) {
    struct bytes part;
    if (dump->part == CALL_PLACE && goroutine_line_place(text, &part)) {
        add_place(dump, part);
    } else if (goroutine_line_creator(text, &part, &dump->goroutine.parent)) {
        miss_place(dump);
        buffer_add(&dump->creator, part);
        end_goroutine(dump);
    } else if (goroutine_line_call(text, &part)) {
        take_call(dump, part, text);
    } else if (is_elision(text)) {
        dump->goroutine.cut = true;
    } else {
        return dump->part == CALLS && take_c_frame(dump, text);
    }
    return true;
}

static bool take_outside_stack(struct goroutine_dump *dump, struct bytes text) {
    struct bytes part;
    if (goroutine_line_creator(text, &part, &(int64_t){0})) {
        dump->after_creator = dump->part != SKIPPED;
        if (dump->part == SKIPPED)
            dump->part = BETWEEN;
        return dump->part != OUTSIDE;
    }
    if (dump->after_creator && goroutine_line_place(text, &part)) {
        dump->after_creator = false;
        dump->unreadable++;
        return true;
    }
    if (dump->part == OUTSIDE && !go_crash_is_pending(dump->crash))
        return false;
    /* Frames without arguments are left to go_recovered.h, which wants their places. */
    bool is_place = goroutine_line_place(text, &part) && !dump->other_lines;
    return is_place || goroutine_line_call(text, &part) || is_elision(text);
}

/* Says whether the line is a part of a traceback. */
static bool take_line(struct goroutine_dump *dump, struct bytes text, int64_t time) {
    struct goroutine_header header;
    if (goroutine_line_header(text, &header)) {
        begin_goroutine(dump, &header, time);
    } else if (bytes_starts_with(text, "[originating from goroutine ") || bytes_is(text, "runtime stack:")) {
        end_goroutine(dump);
        dump->part = SKIPPED;
    } else if (!(dump->part >= CALLS ? take_in_stack(dump, text) : take_outside_stack(dump, text))) {
        return false;
    }
    dump->other_lines = 0;
    dump->after_blank = false;
    return true;
}

static void take_other_line(struct goroutine_dump *dump, const struct text_line *line) {
    bool is_preamble = go_crash_is_preamble(line->message);
    if (is_preamble)
        end_goroutine(dump);
    if (is_preamble && dump->after_rule && bytes_starts_with(line->message, "SIG")) {
        dump->in_threads = true;
    } else {
        if (is_preamble) {
            end_dump(dump);
            dump->part = OUTSIDE;
        }
        go_crash_line(dump->crash, line);
    }
    if (goroutine_line_resembles_header(text_line_from(line, "goroutine "))) {
        end_goroutine(dump);
        dump->unreadable++;
        dump->part = SKIPPED;
    }
    dump->after_rule = bytes_is(line->text, "-----");
    dump->after_creator &= ++dump->other_lines < OTHER_LINES_BETWEEN_DUMPS;
    if (dump->part >= CALLS) {
        buffer_set_length(&dump->other_line, 0);
        buffer_add(&dump->other_line, line->text);
    }
}

static bool goroutine_dump_offer(void *state, const struct text_line *line) {
    struct goroutine_dump *dump = state;
    if (!line->text.length) {
        dump->after_blank = true;
        return false;
    }
    /* Some loggers put the header on the line of their own message. */
    if (!bytes_starts_with(line->text, "goroutine ") &&
        goroutine_line_header(line->text, &(struct goroutine_header){0}))
        go_crash_line(dump->crash, line);
    if (take_line(dump, line->text, line->time))
        return true;
    take_other_line(dump, line);
    return false;
}

/* Nearly all of a dump is frames. */
static void take_plain_frames(struct goroutine_dump *dump, struct bytes *rest) {
    if (dump->other_lines || dump->after_blank)
        return;
    for (struct bytes name, place; dump->part == CALLS && goroutine_line_plain_frame(rest, &name, &place);) {
        add_call(dump, name, (struct bytes){name.data, (size_t)(place.data - name.data) - strlen("\n\t")});
        add_place(dump, place);
    }
}

static bool take_plain_line(struct goroutine_dump *dump, struct bytes line, int64_t time) {
    if (!line.length) {
        dump->after_blank = true;
        return true;
    }
    bool has_no_prefix =
        bytes_starts_with(line, "goroutine ") || bytes_consume(&line, "\t") || !bytes_ends_with(line, ":");
    return has_no_prefix && !memchr(line.data, '\0', line.length) && take_line(dump, line, time);
}

void goroutine_dump_read_plain(void *state, struct stream *in, int64_t time) {
    enum { AHEAD_BYTES = 4 << 10 };
    struct goroutine_dump *dump = state;
    for (bool taken = true; taken;) {
        struct bytes ahead = bytes_prefix(stream_peek(in, AHEAD_BYTES), limit_value(LIMIT_ON_LINE_SIZE));
        struct bytes rest = ahead;
        take_plain_frames(dump, &rest);
        const char *newline = memchr(rest.data, '\n', rest.length);
        size_t length = newline ? (size_t)(newline - rest.data) : 0;
        taken = newline && take_plain_line(dump, bytes_prefix(rest, length), time);
        stream_skip(in, ahead.length - rest.length + (taken ? length + 1 : 0));
        taken |= rest.length < ahead.length;
    }
}

/* Go stops a `debug=2` dump at 64 MiB, in mid-line and without a word. */
static bool ends_in_mid_stack(const struct goroutine_dump *dump) {
    struct bytes last = buffer_bytes(&dump->other_line);
    bool is_start_of_call = dump->other_lines == 1 && !dump->after_blank && bytes_contains(bytes_cut(&last, ' '), ".");
    return dump->part == CALLS && (is_start_of_call || (!dump->depth && !dump->goroutine.cut));
}

static struct error *describe_losses(const struct goroutine_dump *dump) {
    AUTO_BUFFER text = {0};
    if (dump->unreadable)
        buffer_printf(&text,
                      "%" PRIu64 " of its goroutines could not be read, because the header is missing or damaged",
                      dump->unreadable);
    if (dump->damaged)
        buffer_printf(&text,
                      "%slines are missing from %" PRIu64 " of its goroutines' stacks, so it was cut short or edited",
                      text.length ? ", and " : "", dump->damaged);
    return text.length ? error_new("%s; what is there was used", buffer_text(&text)) : NULL;
}

static struct error *goroutine_dump_close(void *state) {
    struct goroutine_dump *dump = state;
    if (ends_in_mid_stack(dump))
        dump->broken = dump->goroutine.cut = true;
    end_goroutine(dump);
    go_crash_close(dump->crash);
    struct error *err = goroutine_fold_finish(dump->fold);
    err = err ? err : describe_losses(dump);
    goroutine_fold_free(dump->fold);
    struct buffer *buffers[] = {&dump->status, &dump->calls, &dump->arguments, &dump->creator, &dump->other_line};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    free(dump);
    return err;
}

static bool goroutine_dump_is_idle(const void *state) {
    const struct goroutine_dump *dump = state;
    bool dump_is_over = dump->part == OUTSIDE || (dump->part < CALLS && dump->other_lines >= OTHER_LINES_BETWEEN_DUMPS);
    return dump_is_over && !dump->after_creator && go_crash_is_idle(dump->crash);
}

static const char *const keywords[] = {"goroutine ", "ted by ", "runtime",     "panic",         "Panic",
                                       "PANIC",      "recover", "fatal error", "fault address", "xception 0x",
                                       "SIGQUIT",    "SIGSEGV", "SIGABRT",     "SIGBUS",        "SIGILL",
                                       "SIGFPE",     "SIGTRAP", "SIGSYS",      "SIGSTKFLT",     NULL};

const struct line_parser goroutine_dump_parser = {
    .open = goroutine_dump_open,
    .offer = goroutine_dump_offer,
    .close = goroutine_dump_close,
    .keywords = keywords,
    .is_idle = goroutine_dump_is_idle,
};
