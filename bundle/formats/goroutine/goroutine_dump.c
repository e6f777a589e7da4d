#include "formats/goroutine/goroutine_dump.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/limit.h"
#include "base/timestamp.h"
#include "formats/goroutine/goroutine_fold.h"
#include "formats/goroutine/goroutine_line.h"

/* Other programs write to the same log, so it takes this many strange lines in a row to end a goroutine or a dump. */
enum { STRANGERS_IN_GOROUTINE = 20, STRANGERS_IN_DUMP = 1000 };

enum part {
    OUTSIDE,     /* no dump has begun */
    BETWEEN,     /* in a dump, between goroutines */
    CALLS,       /* after a header, or a frame's second line */
    CALL_PLACE,  /* after a frame's first line */
    AFTER_CALLS, /* the creator's place and the ancestors' stacks, which are passed over */
};

struct goroutine_dump {
    struct goroutine_fold *fold;
    enum part part;
    struct line_prefix prefix;
    size_t strangers;
    bool after_blank, after_rule, in_threads;
    uint64_t damaged;

    struct goroutine goroutine;
    size_t depth;
    bool broken;
    struct buffer status, calls, arguments, creator;
    struct buffer stranger; /* the line before, if it was one: a C function is known only by the line under it */
};

struct goroutine_dump *goroutine_dump_new(struct sink *sink) {
    struct goroutine_dump *dump = xcalloc(1, sizeof *dump);
    dump->fold = goroutine_fold_new(sink);
    return dump;
}

void goroutine_dump_free(struct goroutine_dump *dump) {
    if (!dump)
        return;
    goroutine_fold_free(dump->fold);
    struct buffer *buffers[] = {&dump->status, &dump->calls, &dump->arguments, &dump->creator, &dump->stranger};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    free(dump);
}

static void add_line(struct goroutine_dump *dump, struct bytes text) {
    char *end = buffer_reserve(&dump->calls, text.length + 1);
    memcpy(end, text.data, text.length);
    end[text.length] = '\n';
    buffer_set_length(&dump->calls, dump->calls.length + text.length + 1);
}

/* `call` is a frame's first line, which starts with `name`. */
static void add_call(struct goroutine_dump *dump, struct bytes name, struct bytes call) {
    add_line(dump, name);
    buffer_add(&dump->arguments, bytes_skip(call, name.length));
}

static void add_place(struct goroutine_dump *dump, struct bytes place) {
    add_line(dump, place);
    buffer_add_text(&dump->arguments, "\n");
    bool full = !limit_has_room(LIMIT_ON_STACK_DEPTH, ++dump->depth) ||
                dump->calls.length > 16 * limit_value(LIMIT_ON_LINE_SIZE);
    dump->goroutine.cut |= full;
    dump->part = full ? AFTER_CALLS : CALLS;
}

static void miss_place(struct goroutine_dump *dump) {
    if (dump->part != CALL_PLACE)
        return;
    dump->broken = true;
    add_place(dump, bytes_of(""));
}

static void end_goroutine(struct goroutine_dump *dump) {
    if (dump->part < CALLS)
        return;
    dump->goroutine.cut |= dump->part == CALL_PLACE;
    miss_place(dump);
    dump->part = BETWEEN;
    dump->damaged += dump->broken;
    dump->goroutine.status = buffer_bytes(&dump->status);
    dump->goroutine.calls = buffer_bytes(&dump->calls);
    dump->goroutine.arguments = buffer_bytes(&dump->arguments);
    dump->goroutine.creator = buffer_bytes(&dump->creator);
    if (dump->goroutine.id != 0) /* which is a thread's own stack */
        goroutine_fold_add(dump->fold, &dump->goroutine);
}

static void begin_goroutine(struct goroutine_dump *dump, const struct goroutine_header *header, int64_t time) {
    end_goroutine(dump);
    dump->part = CALLS;
    dump->prefix = header->prefix;
    dump->goroutine = (struct goroutine){.id = header->id, .time = time, .by_its_thread = dump->in_threads};
    dump->depth = 0;
    dump->broken = false;
    buffer_set_length(&dump->status, 0);
    buffer_set_length(&dump->calls, 0);
    buffer_set_length(&dump->arguments, 0);
    buffer_set_length(&dump->creator, 0);
    buffer_add(&dump->status, header->status);
}

/* A program that logs a dump as one message has a prefix on the header that the lines under it lack. */
static bool take_call(struct goroutine_dump *dump, struct bytes line, struct bytes body) {
    struct line_prefix prefix = dump->prefix;
    struct bytes name;
    while (!goroutine_line_call(body, &name)) {
        if (dump->depth || dump->part != CALLS || !prefix.fields--)
            return false;
        body = goroutine_line_body(line, prefix);
    }
    dump->prefix = prefix;
    miss_place(dump);
    if (dump->part == CALLS) {
        add_call(dump, name, body);
        dump->part = CALL_PLACE;
    }
    return true;
}

/* A frame of C code is "NAME" over "[FILE:LINE ]pc=0x…", or one line without a name. */
static bool take_c_frame(struct goroutine_dump *dump, struct bytes body) {
    struct bytes place = bytes_of("");
    if (bytes_starts_with(body, "non-Go function at pc="))
        add_line(dump, bytes_of("non-Go function"));
    else if (dump->strangers && (bytes_starts_with(body, "pc=0x") ||
                                 (goroutine_line_place(body, &place) && bytes_contains(body, " pc=0x"))))
        add_line(dump, buffer_bytes(&dump->stranger));
    else
        return false;
    add_place(dump, place);
    return true;
}

static bool take_in_stack(struct goroutine_dump *dump, struct bytes line, struct bytes body) {
    struct bytes text;
    if (dump->part == CALL_PLACE && goroutine_line_place(body, &text)) {
        add_place(dump, text);
    } else if (goroutine_line_creator(body, &text, &dump->goroutine.parent)) {
        miss_place(dump);
        buffer_add(&dump->creator, text);
        dump->part = AFTER_CALLS;
    } else if (take_call(dump, line, body)) {
        return true;
    } else if (bytes_ends_with(body, " frames elided...") || bytes_ends_with(body, "; stack unavailable")) {
        dump->goroutine.cut = true;
    } else if (bytes_starts_with(body, "[originating from goroutine ")) {
        miss_place(dump);
        dump->part = AFTER_CALLS;
    } else {
        return dump->part == CALLS && take_c_frame(dump, body);
    }
    return true;
}

static bool is_passed_over(struct bytes body) {
    struct bytes text;
    int64_t parent;
    return (goroutine_line_place(body, &text) && !bytes_contains(text, ": ")) || goroutine_line_call(body, &text) ||
           goroutine_line_creator(body, &text, &parent) || bytes_starts_with(body, "[originating from goroutine ") ||
           bytes_ends_with(body, " frames elided...");
}

static void meet_stranger(struct goroutine_dump *dump, struct bytes body) {
    bool preamble = goroutine_line_is_preamble(body);
    if (preamble || dump->after_blank || dump->strangers >= STRANGERS_IN_GOROUTINE)
        end_goroutine(dump);
    if (preamble && dump->after_rule && bytes_starts_with(body, "SIG")) {
        dump->in_threads = true;
    } else if (preamble || dump->strangers >= STRANGERS_IN_DUMP) {
        goroutine_fold_end_dump(dump->fold);
        dump->part = OUTSIDE;
        dump->in_threads = false;
    }
    dump->after_rule = bytes_is(body, "-----");
    dump->strangers++;
    buffer_set_length(&dump->stranger, 0);
    buffer_add(&dump->stranger, body);
}

static int64_t time_in_prefix(struct bytes line, size_t fields) {
    int64_t time = 0;
    for (size_t i = 0; i < fields && !timestamp_consume(&line, &time); i++) {
        bytes_word(&line);
        line = bytes_trim(line);
    }
    return time;
}

static bool take_line(struct goroutine_dump *dump, struct bytes line, int64_t time) {
    struct goroutine_header header;
    if (goroutine_line_header(line, &header)) {
        begin_goroutine(dump, &header, time ? time : time_in_prefix(line, header.prefix.fields));
    } else if (dump->part == OUTSIDE) {
        return false;
    } else {
        struct bytes body = goroutine_line_body(line, dump->prefix);
        bool in_stack = dump->part == CALLS || dump->part == CALL_PLACE;
        if (!(in_stack ? take_in_stack(dump, line, body) : is_passed_over(body))) {
            if (body.length)
                meet_stranger(dump, body);
            dump->after_blank = !body.length;
            return !body.length;
        }
    }
    dump->strangers = 0;
    dump->after_blank = false;
    return true;
}

/* Docker's json-file driver and `journalctl -o json` wrap each line in an object. */
static bool take_wrapped_line(struct goroutine_dump *dump, struct bytes line, int64_t time) {
    if (dump->part == OUTSIDE && !bytes_contains(line, "goroutine "))
        return false;
    AUTO(cJSON) object = cJSON_ParseWithLength(line.data, line.length);
    const char *text = json_text(object, "log") ? json_text(object, "log") : json_text(object, "MESSAGE");
    if (!time && json_text(object, "time"))
        timestamp_parse(bytes_of(json_text(object, "time")), &time);
    struct bytes inner = text ? bytes_of(text) : line;
    return take_line(dump, bytes_trim(bytes_cut(&inner, '\n')), time);
}

bool goroutine_dump_line(struct goroutine_dump *dump, struct bytes line, int64_t time) {
    line = bytes_trim(line);
    return bytes_starts_with(line, "{\"") ? take_wrapped_line(dump, line, time) : take_line(dump, line, time);
}

/* Go stops a `debug=2` dump at 64 MiB, in mid-line and without a word. */
static bool ends_in_mid_stack(const struct goroutine_dump *dump) {
    struct bytes last = buffer_bytes(&dump->stranger);
    bool is_start_of_call = dump->strangers == 1 && !dump->after_blank && bytes_contains(bytes_cut(&last, ' '), ".");
    return dump->part == CALLS && (is_start_of_call || (!dump->depth && !dump->goroutine.cut));
}

struct error *goroutine_dump_finish(struct goroutine_dump *dump) {
    if (ends_in_mid_stack(dump))
        dump->broken = dump->goroutine.cut = true;
    end_goroutine(dump);
    struct error *err = goroutine_fold_finish(dump->fold);
    if (err || !dump->damaged)
        return err;
    return error_new("lines are missing from %" PRIu64 " of its goroutines' stacks, so it was cut short or edited; "
                     "what is there was used",
                     dump->damaged);
}

/* Tests and documentation in Go source quote tracebacks. */
static bool is_package_clause(struct bytes line) {
    return bytes_consume(&line, "package ") && bytes_word(&line).length &&
           (!line.length || bytes_starts_with(line, " //"));
}

/* The reader of logs passes its lines on to us, so a dump that begins further down is left to it if it bids. */
static int goroutine_dump_bid(struct bytes head) {
    struct goroutine_header header;
    struct bytes start = bytes_trim(head);
    bool at_start = bytes_starts_with(start, "goroutine ") || goroutine_line_is_preamble(start);
    while (head.length) {
        struct bytes line = bytes_trim(bytes_cut(&head, '\n'));
        if (is_package_clause(line))
            return BID_NO;
        ptrdiff_t end = bytes_starts_with(line, "{\"") ? bytes_find(line, "]:") : -1;
        if (goroutine_line_header(end < 0 ? line : bytes_prefix(line, (size_t)end + 2), &header))
            return at_start ? BID_CERTAIN : BID_WEAK;
    }
    return BID_NO;
}

/* Nearly all of a dump is frames just as Go prints them. They are taken here, with the result that goroutine_dump_line
 * would give, at a third of its cost. */
static void take_plain_frames(struct goroutine_dump *dump, struct stream *in) {
    if (dump->part != CALLS || dump->prefix.fields || dump->strangers || dump->after_blank)
        return;
    struct bytes ahead = bytes_prefix(stream_peek(in, 0), limit_value(LIMIT_ON_LINE_SIZE));
    struct bytes rest = ahead;
    for (struct bytes name, place; dump->part == CALLS && goroutine_line_plain_frame(&rest, &name, &place);) {
        struct bytes call = {name.data, (size_t)(place.data - name.data) - strlen("\n\t")};
        add_call(dump, name, call);
        add_place(dump, place);
    }
    stream_skip(in, ahead.length - rest.length);
}

static struct error *goroutine_dump_read(struct stream *in, struct sink *sink) {
    AUTO(goroutine_dump) dump = goroutine_dump_new(sink);
    for (struct bytes line; stream_line(in, &line);) {
        goroutine_dump_line(dump, line, 0);
        if (line.length + 1 < limit_value(LIMIT_ON_LINE_SIZE)) /* else the stream stands inside it */
            take_plain_frames(dump, in);
    }
    AUTO(error) damage = goroutine_dump_finish(dump);
    struct error *err = stream_error(in);
    return err ? err : TAKE(damage);
}

const struct format goroutine_dump_format = {
    .name = "goroutine dump",
    .bid = goroutine_dump_bid,
    .read = goroutine_dump_read,
};
