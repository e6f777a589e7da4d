#include "redact/scan/escapes.h"

#include "base/alloc.h"
#include "base/ascii.h"

enum { MAX_COLOR_CODE = 40, NO_BYTE = -1 };

struct decoded_escape {
    size_t length; /* in the original; 0 if there is no escape */
    int byte;      /* NO_BYTE for a color code, which is dropped */
};

static bool is_parameter_byte(char c) {
    return ascii_is_digit(c) || c == ';' || c == ':' || c == '?';
}

/* Reads an ANSI escape sequence. The ESC may be literal, or written as JSON, Go, Python, rsyslog or `cat -v` do. */
static struct decoded_escape read_color_code(struct bytes text) {
    static const char *const introducers[] = {"\x1b[", "\\u001b[", "\\u001B[", "\\x1b[", "\\033[", "#033[", "^[["};
    struct bytes rest = bytes_prefix(text, MAX_COLOR_CODE);
    for (size_t i = 0; i < COUNT_OF(introducers); i++) {
        if (introducers[i][0] != text.data[0] || !bytes_consume(&rest, introducers[i]))
            continue;
        rest = ascii_skip(rest, is_parameter_byte);
        if (ascii_is_letter(ascii_at(rest, 0)))
            return (struct decoded_escape){(size_t)(rest.data - text.data) + 1, NO_BYTE};
        break;
    }
    return (struct decoded_escape){0};
}

/* Reads two hex digits after a prefix. Encoders escape only punctuation and newlines, so other values are not taken as
 * escapes. That leaves "%d5" in a format string alone. */
static struct decoded_escape read_hex(struct bytes text, size_t prefix_length) {
    struct bytes digits = bytes_prefix(bytes_skip(text, prefix_length), 2);
    uint64_t byte = 0;
    if (digits.length < 2 || !ascii_all(digits, ascii_is_hex) || !bytes_to_hex(digits, &byte))
        return (struct decoded_escape){0};
    bool is_punctuation = byte >= ' ' && byte <= '~' && !ascii_is_alnum((char)byte);
    if (!is_punctuation && byte != '\n')
        return (struct decoded_escape){0};
    return (struct decoded_escape){prefix_length + 2, (int)byte};
}

static struct decoded_escape read_entity(struct bytes text) {
    static const struct {
        const char *name;
        char byte;
    } entities[] = {{"&quot;", '"'}, {"&#34;", '"'},   {"&#x22;", '"'}, {"&apos;", '\''},
                    {"&#39;", '\''}, {"&#x27;", '\''}, {"&#61;", '='},  {"&#x3D;", '='},
                    {"&lt;", '<'},   {"&gt;", '>'},    {"&amp;", '&'}};
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        if (bytes_starts_with(text, entities[i].name))
            return (struct decoded_escape){strlen(entities[i].name), entities[i].byte};
    }
    return (struct decoded_escape){0};
}

static bool is_double_quote(char c) {
    return c == '"';
}

/* CSV doubles the quotes inside a field, and Python and TOML have triple quotes. Next to a letter or digit, two quotes
 * can't be an empty string. */
static struct decoded_escape read_repeated_quote(struct bytes text, char previous) {
    size_t length = ascii_span(bytes_prefix(text, 4), is_double_quote).length;
    bool is_beside_word = ascii_is_alnum(previous) || ascii_is_alnum(ascii_at(text, length));
    if (length < 2 || !is_beside_word)
        return (struct decoded_escape){0};
    return (struct decoded_escape){length, '"'};
}

/* Reads %22, or %2522, which was encoded twice. */
static struct decoded_escape read_percent_escape(struct bytes text) {
    if (bytes_starts_with(text, "%25")) {
        struct decoded_escape twice = read_hex(text, strlen("%25"));
        if (twice.length)
            return twice;
    }
    return read_hex(text, strlen("%"));
}

static struct decoded_escape read_backslash_escape(struct bytes text) {
    struct decoded_escape color = read_color_code(text);
    if (color.length)
        return color;
    if (bytes_starts_with(text, "\\u00"))
        return read_hex(text, strlen("\\u00"));
    if (bytes_starts_with(text, "\\x"))
        return read_hex(text, strlen("\\x"));
    return (struct decoded_escape){0};
}

static struct decoded_escape read_escape(struct bytes text, char previous) {
    switch (text.data[0]) {
    case '"':
        return read_repeated_quote(text, previous);
    case '%':
        return read_percent_escape(text);
    case '&':
        return read_entity(text);
    case '\\':
        return read_backslash_escape(text);
    case '\x1b':
    case '#':
    case '^':
        return read_color_code(text);
    default:
        return (struct decoded_escape){0};
    }
}

bool escapes_start_at(struct bytes text, char previous) {
    return read_escape(text, previous).length > 0;
}

void escapes_decode(struct bytes line, size_t first_maskable, struct decoded_line *decoded) {
    decoded->original = line.data;
    decoded->first_maskable = first_maskable;
    size_t length = 0;
    size_t pos = 0;
    while (pos < line.length) {
        struct decoded_escape escape = read_escape(bytes_skip(line, pos), ascii_at(line, pos - 1));
        if (!escape.length)
            escape = (struct decoded_escape){1, (uint8_t)line.data[pos]};
        if (escape.byte != NO_BYTE) {
            decoded->starts[length] = (uint16_t)pos;
            decoded->ends[length] = (uint16_t)(pos + escape.length);
            decoded->text[length] = (char)escape.byte;
            length++;
        }
        pos += escape.length;
    }
    decoded->length = length;
}

struct bytes escapes_original(const struct decoded_line *decoded, struct bytes span) {
    if (!span.length)
        return (struct bytes){decoded->original, 0};
    size_t pos = (size_t)(span.data - decoded->text);
    size_t start = MAX(decoded->starts[pos], decoded->first_maskable);
    size_t end = MAX(decoded->ends[pos + span.length - 1], start);
    return (struct bytes){decoded->original + start, end - start};
}
