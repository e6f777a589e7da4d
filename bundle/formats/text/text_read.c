#include "formats/text/text_read.h"

#include "base/limits.h"
#include "base/timestamp.h"
#include "formats/log/log_feed.h"
#include "formats/log/log_fields.h"
#include "formats/text/order.h"
#include "formats/text/sources.h"
#include "formats/text/splitter.h"
#include "formats/text/unescape.h"

/* The window is passed on at this size, except for its last entries, whose stack may be yet to come. */
enum { WINDOW_BYTES = 512 << 10, LOOKAHEAD_ENTRIES = 256 };

struct reader {
    struct sink *sink;
    struct text_counts *counts;
    struct splitter splitter;
    struct log_parser parser;
    struct buffer fragments; /* of a line that a container runtime has split */
    struct window window;
    size_t window_limit;
    struct sources *sources; /* NULL where the sink takes lines, and wants those of stacks too */
    struct log_feed *feed;   /* NULL then too, and where the log is skipped */
    struct buffer source, unescaped;
    int64_t latest;
    bool stopped;
};

static void add_to_log(struct reader *reader, struct log_line *line, bool has_own_time) {
    if (!line->message.length && !line->level)
        return;
    reader->counts->lines++;
    reader->counts->timed += has_own_time;
    reader->counts->complete += has_own_time && line->level;
    if (reader->feed) {
        log_feed_add(reader->feed, line);
    } else if (reader->sink->take_line && !reader->stopped) {
        log_fields_find_request(line);
        reader->stopped = !reader->sink->take_line(reader->sink->context, line);
    }
}

/* `text` is followed by a NUL. */
static bool offer(struct reader *reader, struct bytes text, const struct log_line *entry) {
    struct text_line line = {
        .text = stack_line_skip_indent(text), .message = entry->message, .time = entry->time, .level = entry->level};
    if (line.message.length > line.text.length && bytes_equal(bytes_prefix(line.message, line.text.length), line.text))
        line.message = line.text; /* without the other fields of its JSON entry */
    line.indented = line.text.length + 1 < text.length || bytes_starts_with(text, "\t");
    return sources_offer(reader->sources, buffer_bytes(&reader->source), &line);
}

/* Offers the lines inside one entry. Where they hold a stack, only the first of them stays as its message. */
static bool offer_inner_lines(struct reader *reader, struct bytes text, struct log_line *entry) {
    unescape_lines(text, &reader->unescaped);
    struct bytes rest = buffer_bytes(&reader->unescaped);
    struct bytes first_message = {0};
    bool has_stack = false;
    for (size_t i = 0; rest.length; i++) {
        struct bytes inner = bytes_cut(&rest, '\n');
        while (inner.length && (uint8_t)inner.data[inner.length - 1] <= ' ')
            inner.length--;
        reader->unescaped.data[inner.data - reader->unescaped.data + (ptrdiff_t)inner.length] = '\0';
        struct log_line line = {.message = stack_line_skip_indent(inner)};
        if (!stack_line_kind(inner, &(size_t){0}))
            log_parser_line(&reader->parser, line.message, &line);
        line.time = entry->time;
        line.level = line.level ? line.level : entry->level;
        bool taken = offer(reader, inner, &line);
        if (!taken && !has_stack && !first_message.length)
            first_message = bytes_trim(inner);
        has_stack |= taken;
    }
    if (!has_stack)
        return false;
    struct bytes message = bytes_cut(&entry->message, '\n');
    ptrdiff_t escape = bytes_find(message, "\\n");
    entry->message = escape < 0 ? message : bytes_prefix(message, (size_t)escape);
    return !first_message.length;
}

/* The log parser may not have known the prefix, and then took a part of it for the message. */
static struct log_line without_prefix(struct reader *reader, const struct window_entry *entry, struct bytes text,
                                      struct log_line line) {
    bool message_is_inside = entry->message.offset >= entry->body.offset + entry->prefix.length;
    if (!entry->prefix.length || (message_is_inside && entry->level))
        return line;
    struct log_line inner = {.message = stack_line_skip_indent(text)};
    if (!entry->kind)
        log_parser_line(&reader->parser, inner.message, &inner);
    line.message = inner.message;
    line.level = inner.level ? inner.level : line.level;
    return line;
}

static void pass_on(struct reader *reader, const struct window_entry *entry) {
    const struct window *window = &reader->window;
    int64_t own_time = entry->time ? entry->time : entry->prefix.time;
    reader->latest = own_time ? own_time : reader->latest;
    struct bytes none = bytes_of("");
    struct log_line line = {.time = reader->latest,
                            .level = entry->level,
                            .message = window_text(window, entry->message),
                            .whole = window_text(window, entry->whole),
                            .method = none,
                            .url = none,
                            .client = none};
    struct bytes text = bytes_skip(window_text(window, entry->body), entry->prefix.length);
    window_source(window, entry, &reader->source);
    if (reader->sources && unescape_is_needed(text)) {
        if (offer_inner_lines(reader, text, &line))
            return;
    } else {
        struct log_line bare = without_prefix(reader, entry, text, line);
        if (reader->sources && offer(reader, text, &bare))
            return;
        if (!entry->level) /* else the prefix may be the entry's own logger */
            line = bare;
    }
    add_to_log(reader, &line, own_time && entry->formed);
}

/* Whether the window ends in a goroutine dump with no envelope, so that the lines to come need no window. */
static bool ends_in_plain_dump(const struct reader *reader) {
    const struct window *window = &reader->window;
    if (!reader->sources || reader->splitter.mode != SPLIT_LINES || window->entries.count < LOOKAHEAD_ENTRIES)
        return false;
    size_t stack_lines = 0;
    for (size_t i = window->entries.count - LOOKAHEAD_ENTRIES; i < window->entries.count; i++) {
        const struct window_entry *entry = &window->entries.items[i];
        if (entry->formed || entry->prefix.length || entry->wrapper_source.length)
            return false;
        stack_lines += entry->kind == STACK_LINE_CALL || entry->kind == STACK_LINE_PLACE;
    }
    return stack_lines > LOOKAHEAD_ENTRIES / 2;
}

static void flush_window(struct reader *reader, bool at_end) {
    struct window *window = &reader->window;
    window_find_prefixes(window);
    enum order order = order_detect(window);
    if (order != ORDER_OLDEST_FIRST && !at_end && reader->window_limit < LIMIT_TEXT_REVERSED_BYTES) {
        reader->window_limit *= 4;
        return;
    }
    order_restore(window, order);
    bool plain_dump = order == ORDER_OLDEST_FIRST && !at_end && ends_in_plain_dump(reader);
    size_t count = window->entries.count;
    if (order == ORDER_OLDEST_FIRST && !at_end && !plain_dump)
        count -= MIN(LOOKAHEAD_ENTRIES, count / 2);
    for (size_t i = 0; i < count; i++)
        pass_on(reader, &window->entries.items[i]);
    window_drop(window, count);
    reader->window_limit = WINDOW_BYTES;
    if (plain_dump)
        sources_read_plain_dump(reader->sources, reader->splitter.in, reader->latest);
}

/* Adds the line that the fragments make. `last` is the wrapping of the last of them. */
static void add_joined(struct reader *reader, struct log_wrapping last) {
    AUTO_FREE char *source = bytes_dup(last.source);
    struct log_line line;
    bool formed = log_parser_line(&reader->parser, buffer_bytes(&reader->fragments), &line);
    line.time = line.time ? line.time : last.time;
    last.body = reader->parser.wrapping.body;
    last.source = bytes_of(source);
    window_add(&reader->window, &line, &last, formed || line.time);
    buffer_set_length(&reader->fragments, 0);
}

static void add_entry(struct reader *reader, struct bytes text) {
    struct log_line line;
    bool formed = log_parser_line(&reader->parser, text, &line);
    const struct log_wrapping *wrapping = &reader->parser.wrapping;
    if (!wrapping->payload.data || (!wrapping->partial && !reader->fragments.length)) {
        window_add(&reader->window, &line, wrapping, formed);
        return;
    }
    buffer_add(&reader->fragments, wrapping->payload);
    if (!wrapping->partial || reader->fragments.length > limit_value(LIMIT_ON_JSON_SIZE))
        add_joined(reader, *wrapping);
}

struct error *text_read(struct stream *in, struct sink *sink, struct text_counts *counts) {
    int64_t written = sink->modified ? sink->modified : timestamp_now();
    struct reader reader = {.sink = sink,
                            .counts = counts,
                            .splitter = splitter_open(in),
                            .parser.written = written,
                            .window = {.prefixes = prefixes_new(written), .keeps_whole = sink->take_line != NULL},
                            .window_limit = WINDOW_BYTES};
    if (!sink->take_line) {
        reader.sources = sources_new(sink);
        reader.feed = sink->skip & SHAPE_LOG ? NULL : log_feed_new(sink);
    }
    for (struct bytes text; !reader.stopped && splitter_next(&reader.splitter, &text);) {
        add_entry(&reader, text);
        if (window_size(&reader.window) >= reader.window_limit)
            flush_window(&reader, false);
    }
    if (reader.fragments.length)
        add_joined(&reader, (struct log_wrapping){.source = bytes_of("")});
    flush_window(&reader, true);

    AUTO(error) damage = reader.sources ? sources_close(reader.sources) : NULL;
    if (reader.feed)
        log_feed_free(reader.feed);
    log_parser_free(&reader.parser);
    window_free(&reader.window);
    buffer_free(&reader.fragments);
    buffer_free(&reader.source);
    buffer_free(&reader.unescaped);
    struct error *err = splitter_close(&reader.splitter);
    return err ? err : TAKE(damage);
}
