#include "redact/scan/escapes.h"

#include "base/ascii.h"

enum { MAX_COLOUR_CODE = 40, NO_BYTE = -1 };

/* `length` is 0 where there is none. */
struct decoded_escape {
    size_t length;
    int byte;
};

struct escape_map {
    const char *original;
    const uint16_t *starts, *ends; /* in `original`, for each decoded byte */
    size_t first;                  /* what lies before this in `original` may have been passed on already */
};

static bool is_parameter_byte(char c) {
    return ascii_is_digit(c) || c == ';' || c == ':' || c == '?';
}

/* ESC as itself, and as JSON, Go, Python, rsyslog and `cat -v` write it. */
static struct decoded_escape read_colour_code(struct bytes text) {
    static const char *const introducers[] = {"\x1b[", "\\u001b[", "\\u001B[", "\\x1b[", "\\033[", "#033[", "^[["};
    struct bytes rest = bytes_prefix(text, MAX_COLOUR_CODE);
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

/* Only punctuation is ever escaped, so "%d5" in a format string is left alone. */
static struct decoded_escape read_hex(struct bytes text, size_t prefix) {
    struct bytes digits = bytes_prefix(bytes_skip(text, prefix), 2);
    uint64_t byte = 0;
    if (digits.length < 2 || !ascii_all(digits, ascii_is_hex) || !bytes_to_hex(digits, &byte) || byte > '~' ||
        (byte < ' ' && byte != '\n') || ascii_is_alnum((char)byte))
        return (struct decoded_escape){0};
    return (struct decoded_escape){prefix + 2, (int)byte};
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

/* CSV doubles the quotes in a field, and Python and TOML triple them. Beside a word, they are no empty string. */
static struct decoded_escape read_repeated_quote(struct bytes text, char before) {
    size_t length = ascii_span(bytes_prefix(text, 4), is_double_quote).length;
    bool is_beside_word = ascii_is_alnum(before) || ascii_is_alnum(ascii_at(text, length));
    return length >= 2 && is_beside_word ? (struct decoded_escape){length, '"'} : (struct decoded_escape){0};
}

static struct decoded_escape read_escape(struct bytes text, char before) {
    switch (text.data[0]) {
    case '"':
        return read_repeated_quote(text, before);
    case '%': {
        struct decoded_escape twice = bytes_starts_with(text, "%25") ? read_hex(text, 3) : (struct decoded_escape){0};
        return twice.length ? twice : read_hex(text, 1);
    }
    case '&':
        return read_entity(text);
    case '\\': {
        struct decoded_escape colour = read_colour_code(text);
        if (!colour.length && bytes_starts_with(text, "\\u00"))
            return read_hex(text, 4);
        return !colour.length && bytes_starts_with(text, "\\x") ? read_hex(text, 2) : colour;
    }
    case '\x1b':
    case '#':
    case '^':
        return read_colour_code(text);
    default:
        return (struct decoded_escape){0};
    }
}

void escapes_scan_line(struct secret_scan *scan, struct bytes ahead) {
    if (scan->pos < scan->decoded_until || !read_escape(ahead, scan_byte_before(scan, ahead.data)).length)
        return;
    struct bytes behind = scan_lookbehind(scan, ahead.data);
    behind = bytes_skip(behind, (size_t)(bytes_find_last(behind, '\n') + 1));
    struct bytes line = {behind.data, behind.length + ahead.length};

    char text[REDACT_LOOKBEHIND + REDACT_LOOKAHEAD];
    uint16_t starts[sizeof text], ends[sizeof text];
    size_t length = 0;
    for (size_t at = 0; at < line.length;) {
        struct decoded_escape escape = read_escape(bytes_skip(line, at), ascii_at(line, at - 1));
        if (!escape.length)
            escape = (struct decoded_escape){1, (uint8_t)line.data[at]};
        if (escape.byte != NO_BYTE) {
            starts[length] = (uint16_t)at;
            ends[length] = (uint16_t)(at + escape.length);
            text[length++] = (char)escape.byte;
        }
        at += escape.length;
    }

    /* A block goes on over lines that are all coloured, as jq prints them. */
    struct secret_scan *decoded = scan->decoded;
    if (scan->lines_since_decoding != 1 || !decoded->ended_line)
        *decoded = (struct secret_scan){0};
    decoded->redactor = scan->redactor;
    decoded->outer = scan;
    decoded->map = &(struct escape_map){line.data, starts, ends, behind.length};
    decoded->in = (struct bytes){text, length};
    decoded->pos = 0;
    scan_until(decoded, length);
    decoded->ended_line = bytes_ends_with(line, "\n");
    decoded->map = NULL;
    decoded->in = (struct bytes){0};
    scan->lines_since_decoding = 0;
    /* The parts of a longer line overlap, so that no secret is cut in two by both. */
    scan->decoded_until = scan->pos + (ahead.length < REDACT_LOOKAHEAD ? ahead.length : REDACT_LOOKAHEAD / 2);
}

struct bytes escapes_original(const struct secret_scan *decoded, struct bytes span) {
    const struct escape_map *map = decoded->map;
    if (!span.length)
        return (struct bytes){map->original, 0};
    size_t at = (size_t)(span.data - decoded->in.data);
    size_t start = MAX(map->starts[at], map->first);
    size_t end = MAX(map->ends[at + span.length - 1], start);
    return (struct bytes){map->original + start, end - start};
}
