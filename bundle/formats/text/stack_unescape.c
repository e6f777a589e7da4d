#include "formats/text/stack_unescape.h"

#include "base/ascii.h"
#include "formats/common/text_scan.h"
#include "formats/goroutine/goroutine_line.h"

static bool has_escaped_stack(const char *text) {
    bool has_newline = (strchr(text, '\\') && strstr(text, "\\n")) || (strchr(text, '#') && strstr(text, "#012"));
    return has_newline && (strstr(text, ".go:") || strstr(text, "at "));
}

/* Pasting into a chat or a ticket may have replaced each newline with a space. */
static bool has_joined_stack(struct bytes text) {
    enum { MIN_BYTES = 160 };
    if (text.length < MIN_BYTES)
        return false;
    const char *header = strstr(text.data, "goroutine ");
    return header && (strstr(header, "]: ") || strstr(header, "}: ")) && strstr(header, " +0x");
}

bool stack_unescape_is_needed(struct bytes text) {
    return memchr(text.data, '\n', text.length) || has_escaped_stack(text.data) || has_joined_stack(text);
}

static bool is_location(struct bytes word) {
    struct bytes place;
    return goroutine_line_location(word, &place);
}

static bool is_offset(struct bytes word) {
    return bytes_starts_with(word, "+0x") || bytes_starts_with(bytes_skip(word, strlen("fp")), "=0x");
}

static void split_joined_stack(struct bytes text, struct buffer *lines) {
    bool line_may_end = false; /* after a header or a location */
    for (struct bytes word = bytes_word(&text); word.length; word = bytes_word(&text)) {
        struct bytes rest = {word.data, word.length + text.length};
        bool starts_line = is_location(word) || bytes_is(word, "[signal") || goroutine_line_resembles_header(rest);
        if (line_may_end && !is_offset(word))
            starts_line = true;
        buffer_add_byte(lines, starts_line ? '\n' : ' ');
        buffer_add(lines, word);
        line_may_end = is_location(word) || bytes_ends_with(word, "]:") || bytes_ends_with(word, "}:") ||
                       bytes_is(word, "elided...") || (line_may_end && is_offset(word));
    }
}

/* Consumes one escape sequence or one plain character, and returns the character. */
static char consume_character(struct bytes *rest) {
    char first = rest->data[0];
    if (bytes_consume(rest, "#012"))
        return '\n';
    uint64_t code = 0;
    if (bytes_starts_with(*rest, "\\u00") && bytes_to_hex(bytes_prefix(bytes_skip(*rest, 2), 4), &code) && code &&
        code < 0x80) {
        *rest = bytes_skip(*rest, strlen("\\u0000"));
        return (char)code;
    }
    static const char escaped[] = "ntr\"\\/";
    static const char plain[] = "\n\t \"\\/";
    if (first == '\\' && ascii_is_one_of(ascii_at(*rest, 1), escaped)) {
        char letter = rest->data[1];
        *rest = bytes_skip(*rest, 2);
        return plain[strchr(escaped, letter) - escaped];
    }
    *rest = bytes_skip(*rest, 1);
    return first;
}

static void add_unescaped(struct buffer *lines, struct bytes text) {
    while (text.length)
        buffer_add_byte(lines, consume_character(&text));
}

/* Consumes up to and including the next unescaped quote, and returns the text before it. */
static struct bytes consume_until_quote(struct bytes *rest) {
    struct bytes text = text_scan_to_quote(*rest);
    *rest = bytes_skip(*rest, text.length + 1);
    return text;
}

static void unescape_once(struct bytes text, struct buffer *lines) {
    buffer_set_length(lines, 0);
    while (text.length) {
        add_unescaped(lines, consume_until_quote(&text));
        if (!text.length)
            break;
        struct bytes value = consume_until_quote(&text);
        char mark = bytes_contains(value, "\\n") ? '\n' : '"';
        buffer_add_byte(lines, mark);
        add_unescaped(lines, value);
        buffer_add_byte(lines, mark);
    }
}

void stack_unescape_lines(struct bytes text, struct buffer *lines) {
    if (!has_escaped_stack(text.data)) {
        buffer_set_length(lines, 0);
        if (!memchr(text.data, '\n', text.length) && has_joined_stack(text))
            split_joined_stack(text, lines);
        else
            buffer_add(lines, text);
        return;
    }
    unescape_once(text, lines);
    /* One logger's entry in another's field is escaped twice. */
    if (has_escaped_stack(buffer_text(lines))) {
        AUTO_FREE char *once = buffer_take(lines);
        unescape_once(bytes_of(once), lines);
    }
}
