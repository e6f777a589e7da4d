#include "formats/text/text_read.h"

#include "base/fixed_limits.h"
#include "base/timestamp.h"
#include "formats/common/text_scan.h"
#include "formats/log/log_batcher.h"
#include "formats/log/log_fields.h"
#include "formats/text/entry_order.h"
#include "formats/text/entry_splitter.h"
#include "formats/text/line_dispatch.h"
#include "formats/text/stack_unescape.h"

/* The window is flushed at this size. Its last entries are kept, because their stack may still be to come. */
enum { WINDOW_BYTES = 512 << 10, LOOKAHEAD_ENTRIES = 256 };

struct text_reader {
    struct sink *sink;
    struct text_counts *counts;
    struct entry_splitter splitter;
    struct log_parser parser;
    struct buffer fragments; /* of a line that a container runtime has split */
    struct entry_window window;
    size_t window_limit;
    struct line_dispatch *dispatch; /* NULL if the sink has `on_line`, which wants the lines of stacks too */
    struct log_batcher *batcher;    /* NULL in that case too, and if the log is skipped */
    struct buffer source, unescaped;
    int64_t latest_time;
    bool stopped;
};

static void add_to_log(struct text_reader *reader, struct log_line *line, bool has_own_time) {
    if (!line->message.length && !line->level)
        return;
    reader->counts->lines++;
    if (has_own_time)
        reader->counts->timed++;
    if (has_own_time && line->level)
        reader->counts->complete++;
    if (reader->batcher) {
        log_batcher_add(reader->batcher, line);
    } else if (reader->sink->on_line && !reader->stopped) {
        log_fields_find_request(line);
        reader->stopped = !reader->sink->on_line(reader->sink->context, line);
    }
}

/* Returns whether a parser took the line as part of a stack. `text` is NUL-terminated. */
static bool dispatch_line(struct text_reader *reader, struct bytes text, const struct log_line *entry) {
    struct text_line line = {
        .text = stack_line_skip_indent(text), .message = entry->message, .time = entry->time, .level = entry->level};
    if (line.message.length > line.text.length && bytes_equal(bytes_prefix(line.message, line.text.length), line.text))
        line.message = line.text; /* without the other fields of its JSON entry */
    line.indented = line.text.length + 1 < text.length || bytes_starts_with(text, "\t");
    return line_dispatch_parse_line(reader->dispatch, buffer_bytes(&reader->source), &line);
}

/* Dispatches the lines inside one entry. If they hold a stack, the entry's message is cut to its first line.
 * Returns true if nothing of the entry is left for the log. */
static bool dispatch_inner_lines(struct text_reader *reader, struct bytes text, struct log_line *entry) {
    stack_unescape_lines(text, &reader->unescaped);
    struct bytes rest = buffer_bytes(&reader->unescaped);
    struct bytes first_message = {0};
    bool has_stack = false;
    while (rest.length) {
        struct bytes inner = bytes_cut(&rest, '\n');
        while (inner.length && (uint8_t)inner.data[inner.length - 1] <= ' ')
            inner.length--;
        reader->unescaped.data[inner.data - reader->unescaped.data + (ptrdiff_t)inner.length] = '\0';
        struct log_line line = {.message = stack_line_skip_indent(inner)};
        if (!stack_line_kind(inner, &(size_t){0}))
            log_parser_line(&reader->parser, line.message, &line);
        line.time = entry->time;
        if (!line.level)
            line.level = entry->level;
        bool is_stack_line = dispatch_line(reader, inner, &line);
        if (!is_stack_line && !has_stack && !first_message.length)
            first_message = bytes_trim(inner);
        has_stack = has_stack || is_stack_line;
    }
    if (!has_stack)
        return false;
    struct bytes first_line = bytes_cut(&entry->message, '\n');
    entry->message = text_scan_before(first_line, "\\n");
    return !first_message.length;
}

/* If the log parser did not know the prefix, it took part of it for the message. This parses the line again
 * without it. */
static struct log_line without_prefix(struct text_reader *reader, const struct window_entry *entry, struct bytes text,
                                      struct log_line line) {
    bool message_is_inside = entry->message.offset >= entry->body.offset + entry->prefix.length;
    if (!entry->prefix.length || (message_is_inside && entry->level))
        return line;
    struct log_line inner = {.message = stack_line_skip_indent(text)};
    if (!entry->kind)
        log_parser_line(&reader->parser, inner.message, &inner);
    line.message = inner.message;
    if (inner.level)
        line.level = inner.level;
    return line;
}

static void process_entry(struct text_reader *reader, const struct window_entry *entry) {
    const struct entry_window *window = &reader->window;
    int64_t own_time = entry->time ? entry->time : entry->prefix.time;
    if (own_time)
        reader->latest_time = own_time;
    struct bytes none = bytes_of("");
    struct log_line line = {.time = reader->latest_time,
                            .level = entry->level,
                            .message = entry_window_text(window, entry->message),
                            .raw = entry_window_text(window, entry->whole),
                            .method = none,
                            .url = none,
                            .client = none};
    struct bytes text = bytes_skip(entry_window_text(window, entry->body), entry->prefix.length);
    entry_window_source(window, entry, &reader->source);
    if (reader->dispatch && stack_unescape_is_needed(text)) {
        if (dispatch_inner_lines(reader, text, &line))
            return;
    } else {
        struct log_line bare = without_prefix(reader, entry, text, line);
        if (reader->dispatch && dispatch_line(reader, text, &bare))
            return;
        if (!entry->level) /* if it has a level, the "prefix" may be the name of its own logger */
            line = bare;
    }
    add_to_log(reader, &line, own_time && entry->is_log_like);
}

/* Whether the window ends inside a goroutine dump with no envelope, so that the next lines can bypass the window. */
static bool ends_in_plain_dump(const struct text_reader *reader) {
    const struct entry_window *window = &reader->window;
    if (!reader->dispatch || reader->splitter.mode != SPLIT_LINES || window->entries.count < LOOKAHEAD_ENTRIES)
        return false;
    size_t stack_lines = 0;
    for (size_t i = window->entries.count - LOOKAHEAD_ENTRIES; i < window->entries.count; i++) {
        const struct window_entry *entry = &window->entries.items[i];
        if (entry->is_log_like || entry->prefix.length || entry->envelope_source.length)
            return false;
        if (entry->kind == STACK_LINE_CALL || entry->kind == STACK_LINE_LOCATION)
            stack_lines++;
    }
    return stack_lines > LOOKAHEAD_ENTRIES / 2;
}

static void flush_window(struct text_reader *reader, bool at_end) {
    struct entry_window *window = &reader->window;
    entry_window_find_prefixes(window);
    enum entry_order order = entry_order_detect(window);
    if (order != ENTRY_ORDER_OLDEST_FIRST && !at_end && reader->window_limit < MAX_TEXT_REVERSED_BYTES) {
        reader->window_limit *= 4; /* a reversed file must be seen whole, as far as memory allows */
        return;
    }
    entry_order_restore(window, order);
    bool plain_dump = order == ENTRY_ORDER_OLDEST_FIRST && !at_end && ends_in_plain_dump(reader);
    size_t count = window->entries.count;
    if (order == ENTRY_ORDER_OLDEST_FIRST && !at_end && !plain_dump)
        count -= MIN(LOOKAHEAD_ENTRIES, count / 2);
    for (size_t i = 0; i < count; i++)
        process_entry(reader, &window->entries.items[i]);
    entry_window_drop(window, count);
    reader->window_limit = WINDOW_BYTES;
    if (plain_dump)
        line_dispatch_read_plain_dump(reader->dispatch, reader->splitter.in, reader->latest_time);
}

/* Adds the line that the fragments make up. `last` is the envelope of the last fragment. */
static void add_joined_fragments(struct text_reader *reader, struct log_envelope last) {
    AUTO_FREE char *source = bytes_dup(last.source);
    struct log_line line;
    bool is_log_like = log_parser_line(&reader->parser, buffer_bytes(&reader->fragments), &line);
    if (!line.time)
        line.time = last.time;
    last.body = reader->parser.envelope.body;
    last.source = bytes_of(source);
    entry_window_add(&reader->window, &line, &last, is_log_like || line.time);
    buffer_set_length(&reader->fragments, 0);
}

static void add_entry(struct text_reader *reader, struct bytes text) {
    struct log_line line;
    bool is_log_like = log_parser_line(&reader->parser, text, &line);
    const struct log_envelope *envelope = &reader->parser.envelope;
    if (!envelope->payload.data || (!envelope->partial && !reader->fragments.length)) {
        entry_window_add(&reader->window, &line, envelope, is_log_like);
        return;
    }
    buffer_add(&reader->fragments, envelope->payload);
    if (!envelope->partial || reader->fragments.length > limit_value(LIMIT_JSON_SIZE))
        add_joined_fragments(reader, *envelope);
}

struct error *text_read(struct stream *in, struct sink *sink, struct text_counts *counts) {
    int64_t mtime = sink->mtime ? sink->mtime : timestamp_now();
    struct text_reader reader = {.sink = sink,
                                 .counts = counts,
                                 .splitter = entry_splitter_open(in),
                                 .parser.file_mtime = mtime,
                                 .window = {.prefixes = line_prefixes_new(mtime), .keeps_whole = sink->on_line != NULL},
                                 .window_limit = WINDOW_BYTES};
    if (!sink->on_line) {
        reader.dispatch = line_dispatch_new(sink);
        if (!(sink->skipped_shapes & SHAPE_LOG))
            reader.batcher = log_batcher_new(sink);
    }
    for (struct bytes text; !reader.stopped && entry_splitter_next(&reader.splitter, &text);) {
        add_entry(&reader, text);
        if (entry_window_size(&reader.window) >= reader.window_limit)
            flush_window(&reader, false);
    }
    if (reader.fragments.length)
        add_joined_fragments(&reader, (struct log_envelope){.source = bytes_of("")});
    flush_window(&reader, true);

    AUTO(error) parser_err = reader.dispatch ? line_dispatch_close(reader.dispatch) : NULL;
    if (reader.batcher)
        log_batcher_free(reader.batcher);
    log_parser_free(&reader.parser);
    entry_window_free(&reader.window);
    buffer_free(&reader.fragments);
    buffer_free(&reader.source);
    buffer_free(&reader.unescaped);
    struct error *err = entry_splitter_close(&reader.splitter);
    return err ? err : TAKE(parser_err);
}
