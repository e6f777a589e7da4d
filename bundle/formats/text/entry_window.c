#include "formats/text/entry_window.h"

#include "formats/text/stack_unescape.h"

/* How many lines on each side of a frame may confirm its prefix. For a Go call, only location lines count. */
enum { NEARBY_LINES = 16 };

static struct window_span add_text(struct entry_window *window, struct bytes text) {
    struct window_span span = {window->text.length, text.length};
    char *end = buffer_reserve(&window->text, text.length + 1);
    memcpy(end, text.data, text.length);
    end[text.length] = '\0';
    buffer_set_length(&window->text, window->text.length + text.length + 1);
    return span;
}

/* A message is usually the end of its line, and then needs no copy. */
static struct window_span add_part(struct entry_window *window, struct bytes part, struct bytes body,
                                   struct window_span body_span) {
    uintptr_t offset = (uintptr_t)part.data - (uintptr_t)body.data;
    if (!part.length)
        return (struct window_span){body_span.offset, 0};
    if (offset > body.length || part.length > body.length - offset)
        return add_text(window, part);
    return (struct window_span){body_span.offset + offset, part.length};
}

void entry_window_add(struct entry_window *window, const struct log_line *line, const struct log_envelope *envelope,
                      bool is_log_like) {
    struct bytes body = envelope->body;
    while (body.length && (uint8_t)body.data[body.length - 1] <= ' ')
        body.length--;
    struct window_entry entry = {.body = add_text(window, body),
                                 .time = MAX(line->time, 0),
                                 .export_time = envelope->time,
                                 .level = line->level,
                                 .is_log_like = is_log_like};
    entry.kind = stack_line_kind(body, &entry.frame_start);
    if (entry.kind && stack_unescape_is_needed(entry_window_text(window, entry.body)))
        entry.kind = STACK_LINE_NONE;
    entry.message = add_part(window, line->message, body, entry.body);
    entry.envelope_source = add_part(window, envelope->source, body, entry.body);
    entry.whole = add_part(window, window->keeps_whole ? line->raw : bytes_of(""), body, entry.body);
    vec_push(&window->entries, entry);
}

static struct bytes body_at(const struct entry_window *window, size_t index) {
    return entry_window_text(window, window->entries.items[index].body);
}

static bool has_unknown_prefix(struct entry_window *window, const struct window_entry *entry) {
    if (entry->kind != STACK_LINE_CALL && entry->kind != STACK_LINE_FRAME)
        return false;
    struct bytes body = entry_window_text(window, entry->body);
    struct bytes before = bytes_prefix(body, entry->frame_start);
    if (!stack_line_skip_indent(before).length)
        return false;
    struct line_prefix_match known;
    return !line_prefixes_match(window->prefixes, body, &known) ||
           stack_line_skip_indent(bytes_skip(before, known.length)).length;
}

static size_t count_words(struct bytes text) {
    size_t count = 0;
    while (bytes_word(&text).length)
        count++;
    return count;
}

static struct bytes skip_words(struct bytes text, size_t count) {
    for (size_t i = 0; i < count; i++)
        bytes_word(&text);
    return text;
}

/* If every line has a unique id in its prefix, only the number of words repeats. Returns that number, or 0. */
static size_t count_prefix_words(const struct entry_window *window, size_t call, size_t location) {
    size_t count = count_words(bytes_prefix(body_at(window, call), window->entries.items[call].frame_start));
    struct bytes rest = skip_words(body_at(window, location), count);
    bool is_adjacent = location == call + 1 || call == location + 1;
    if (!is_adjacent || !bytes_contains(bytes_word(&rest), ".go:"))
        return 0;
    return count;
}

/* A log message may end in something that looks like a call, so a call's prefix is learned only if a location line has
 * it too. If none has, returns the result of count_prefix_words. */
static size_t learn_from_call(struct entry_window *window, size_t call, const size_t *locations,
                              size_t location_count) {
    struct bytes body = body_at(window, call);
    size_t length = window->entries.items[call].frame_start;
    size_t words = 0;
    for (size_t i = 0; i < location_count; i++) {
        if (line_prefixes_shared(window->prefixes, body, length, body_at(window, locations[i]))) {
            line_prefixes_learn(window->prefixes, body, length);
            return 0;
        }
        if (!words)
            words = count_prefix_words(window, call, locations[i]);
    }
    return words;
}

/* The prefix of an "at ..." frame needs no confirmation. But if nearby frames each have different words before them,
 * nothing is learned, and the number of those words is returned. */
static size_t learn_from_frame(struct entry_window *window, size_t frame) {
    struct bytes body = body_at(window, frame);
    size_t length = window->entries.items[frame].frame_start;
    size_t words = count_words(bytes_prefix(body, length));
    bool is_beside_similar = false;
    for (size_t i = frame - MIN(frame, NEARBY_LINES); i < MIN(frame + NEARBY_LINES, window->entries.count); i++) {
        const struct window_entry *other = &window->entries.items[i];
        if (i == frame)
            continue;
        if (line_prefixes_shared(window->prefixes, body, length, body_at(window, i))) {
            is_beside_similar = false;
            break;
        }
        if (other->kind == STACK_LINE_FRAME && !other->level &&
            count_words(bytes_prefix(body_at(window, i), other->frame_start)) == words)
            is_beside_similar = true;
    }
    if (is_beside_similar)
        return words;
    line_prefixes_learn(window->prefixes, body, length);
    return 0;
}

/* Returns the number of words in a prefix that can't be learned otherwise, or 0. */
static size_t learn_prefixes(struct entry_window *window) {
    AUTO_VEC(size_t) locations = {0};
    for (size_t i = 0; i < window->entries.count; i++)
        if (window->entries.items[i].kind == STACK_LINE_LOCATION)
            vec_push(&locations, i);
    size_t locations_before = 0;
    size_t words = 0;
    for (size_t i = 0; i < window->entries.count; i++) {
        const struct window_entry *entry = &window->entries.items[i];
        if (entry->kind == STACK_LINE_LOCATION)
            locations_before++;
        if (!has_unknown_prefix(window, entry))
            continue;
        size_t found = 0;
        if (entry->kind == STACK_LINE_FRAME) {
            found = learn_from_frame(window, i);
        } else if (locations.count) {
            size_t nearby = words ? 1 : NEARBY_LINES;
            size_t first = locations_before - MIN(locations_before, nearby);
            found = learn_from_call(window, i, locations.items + first,
                                    MIN(locations_before + nearby, locations.count) - first);
        }
        if (found)
            words = found;
    }
    return words;
}

void entry_window_find_prefixes(struct entry_window *window) {
    size_t words = learn_prefixes(window);
    vec_each(entry, &window->entries) {
        struct bytes body = entry_window_text(window, entry->body);
        if (line_prefixes_match(window->prefixes, body, &entry->prefix))
            continue;
        entry->prefix = (struct line_prefix_match){body.length - skip_words(body, words).length, bytes_of(""), 0};
    }
}

void entry_window_source(const struct entry_window *window, const struct window_entry *entry, struct buffer *name) {
    buffer_set_length(name, 0);
    buffer_add(name, entry_window_text(window, entry->envelope_source));
    if (name->length && entry->prefix.source.length)
        buffer_add_byte(name, ' ');
    buffer_add(name, entry->prefix.source);
}

void entry_window_drop(struct entry_window *window, size_t count) {
    size_t kept = window->entries.count - count;
    size_t dropped = kept ? window->entries.items[count].body.offset : window->text.length;
    if (kept) {
        memmove(window->entries.items, window->entries.items + count, kept * sizeof *window->entries.items);
        memmove(window->text.data, window->text.data + dropped, window->text.length - dropped);
    }
    window->entries.count = kept;
    buffer_set_length(&window->text, window->text.length - dropped);
    vec_each(entry, &window->entries) {
        struct window_span *spans[] = {&entry->body, &entry->message, &entry->whole, &entry->envelope_source};
        for (size_t i = 0; i < COUNT_OF(spans); i++)
            spans[i]->offset -= dropped;
    }
}

void entry_window_free(struct entry_window *window) {
    buffer_free(&window->text);
    vec_free(&window->entries);
    line_prefixes_free(window->prefixes);
}
