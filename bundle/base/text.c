#include "base/text.h"

#include <nettle/base16.h>

#include "base/ascii.h"

/* The length of the UTF-8 sequence that starts with this byte, or 0 if none can. */
static size_t sequence_length(uint8_t first_byte) {
    if (first_byte < 0x80)
        return 1;
    if (first_byte < 0xc0)
        return 0;
    if (first_byte < 0xe0)
        return 2;
    if (first_byte < 0xf0)
        return 3;
    if (first_byte < 0xf8)
        return 4;
    return 0;
}

static uint32_t decode_sequence(const uint8_t *sequence, size_t length) {
    static const uint32_t min_for_length[] = {0, 0, 0x80, 0x800, 0x10000};
    if (length == 1)
        return sequence[0];
    uint32_t character = sequence[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((sequence[i] & 0xc0) != 0x80)
            return TEXT_INVALID;
        character = character << 6 | (sequence[i] & 0x3f);
    }
    bool is_overlong = character < min_for_length[length];
    bool is_surrogate = character >= 0xd800 && character <= 0xdfff;
    if (is_overlong || is_surrogate || character > 0x10ffff)
        return TEXT_INVALID;
    return character;
}

uint32_t text_next_char(struct bytes *rest) {
    const uint8_t *sequence = (const uint8_t *)rest->data;
    size_t length = sequence_length(sequence[0]);
    uint32_t character = TEXT_INVALID;
    if (length > 0 && length <= rest->length)
        character = decode_sequence(sequence, length);
    if (character == TEXT_INVALID)
        length = 1;
    *rest = bytes_skip(*rest, length);
    return character;
}

/* The C1 controls, the line and paragraph separators, and the bidirectional marks, overrides and isolates. */
static bool is_unicode_control(uint32_t character) {
    return (character >= 0x80 && character < 0xa0) || character == 0x61c || character == 0x200e ||
           character == 0x200f || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

struct bytes text_take_printable(struct bytes *rest) {
    size_t length = 0;
    while (length < rest->length && rest->data[length] >= ' ' && rest->data[length] <= '~')
        length++;
    struct bytes taken = bytes_prefix(*rest, length);
    *rest = bytes_skip(*rest, length);
    return taken;
}

void text_add_escaped(struct buffer *out, struct bytes text) {
    for (;;) {
        buffer_add(out, text_take_printable(&text));
        if (text.length == 0)
            return;
        struct bytes before = text;
        uint32_t character = text_next_char(&text);
        if (character == '\n')
            buffer_add_text(out, "\\n");
        else if (character == '\t')
            buffer_add_text(out, "\\t");
        else if (character == TEXT_INVALID || character < ' ' || character == 0x7f)
            buffer_printf(out, "\\x%02x", (uint8_t)before.data[0]);
        else if (is_unicode_control(character))
            buffer_printf(out, "\\u%04x", character);
        else
            buffer_add(out, bytes_prefix(before, before.length - text.length));
    }
}

void text_add_valid_utf8(struct buffer *out, struct bytes text) {
    while (text.length) {
        struct bytes before = text;
        uint32_t character = text_next_char(&text);
        if (character == TEXT_INVALID || character == 0)
            buffer_add_text(out, "\xef\xbf\xbd");
        else
            buffer_add(out, bytes_prefix(before, before.length - text.length));
    }
}

static bool is_shell_safe(char c) {
    return ascii_is_alnum(c) || ascii_is_one_of(c, "_-./:=,+@%");
}

void text_add_shell_word(struct buffer *out, struct bytes text) {
    if (text.length > 0 && ascii_all(text, is_shell_safe)) {
        buffer_add(out, text);
        return;
    }
    buffer_add_byte(out, '\'');
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '\'')
            buffer_add_text(out, "'\\''");
        else
            buffer_add_byte(out, text.data[i]);
    }
    buffer_add_byte(out, '\'');
}

void text_add_hex(struct buffer *out, struct bytes bytes) {
    size_t length = BASE16_ENCODE_LENGTH(bytes.length);
    base16_encode_update(buffer_reserve(out, length), bytes.length, (const uint8_t *)bytes.data);
    buffer_set_length(out, out->length + length);
}

size_t text_char_count(struct bytes text) {
    size_t length = 0;
    for (; text.length; length++)
        text_next_char(&text);
    return length;
}

/* The optimal string alignment distance (restricted Damerau-Levenshtein): the number of insertions, deletions,
 * substitutions and swaps of adjacent bytes. Only the last three rows of the matrix are kept. */
static size_t edit_distance(struct bytes a, struct bytes b) {
    size_t width = b.length + 1;
    AUTO_FREE size_t *rows = xcalloc(3 * width, sizeof *rows);
    for (size_t j = 0; j < width; j++)
        rows[j] = j;
    for (size_t i = 1; i <= a.length; i++) {
        size_t *row = &rows[i % 3 * width];
        const size_t *above = &rows[(i + 2) % 3 * width];
        const size_t *two_above = &rows[(i + 1) % 3 * width];
        row[0] = i;
        for (size_t j = 1; j < width; j++) {
            size_t substitution = above[j - 1];
            if (a.data[i - 1] != b.data[j - 1])
                substitution++;
            size_t insertion_or_deletion = MIN(above[j], row[j - 1]) + 1;
            row[j] = MIN(substitution, insertion_or_deletion);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3 * width + b.length];
}

void text_suggestion_consider(struct text_suggestion *suggestion, const char *name) {
    enum { MAX_TYPED_BYTES = 256 };
    struct bytes typed = bytes_prefix(bytes_of(suggestion->typed), MAX_TYPED_BYTES);
    size_t distance = edit_distance(typed, bytes_of(name));
    size_t max_distance = typed.length < 4 ? 1 : MAX(2, typed.length / 3);
    if (distance <= max_distance && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}
