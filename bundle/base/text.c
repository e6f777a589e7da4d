#include "base/text.h"

#include <ctype.h>
#include <nettle/base16.h>

uint32_t text_next_char(struct bytes *rest) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *at = (const uint8_t *)rest->data;
    size_t length = at[0] < 0x80 ? 1 : at[0] < 0xc0 ? 0 : at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : at[0] < 0xf8 ? 4 : 0;
    bool valid = length > 0 && length <= rest->length;
    uint32_t character = length == 1 ? at[0] : at[0] & (0x7fU >> length);
    for (size_t i = 1; valid && i < length; i++) {
        valid = (at[i] & 0xc0) == 0x80;
        character = character << 6 | (at[i] & 0x3f);
    }
    valid = valid && character >= least[length] && character <= 0x10ffff && (character & ~0x7ffU) != 0xd800;
    *rest = bytes_skip(*rest, valid ? length : 1);
    return valid ? character : TEXT_INVALID;
}

static bool steers_layout(uint32_t character) {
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
    for (buffer_add(out, text_take_printable(&text)); text.length; buffer_add(out, text_take_printable(&text))) {
        struct bytes before = text;
        uint32_t character = text_next_char(&text);
        if (character == '\n' || character == '\t')
            buffer_add_text(out, character == '\n' ? "\\n" : "\\t");
        else if (character == TEXT_INVALID || character < ' ' || character == 0x7f)
            buffer_printf(out, "\\x%02x", (uint8_t)before.data[0]);
        else if (steers_layout(character))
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

void text_add_shell_word(struct buffer *out, struct bytes text) {
    bool plain = text.length > 0;
    for (size_t i = 0; plain && i < text.length; i++)
        plain = isalnum((uint8_t)text.data[i]) || (text.data[i] && strchr("_-./:=,+@%", text.data[i]));
    if (plain) {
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

/* Insertions, deletions, replacements, and swaps of two neighbours. Only the last three rows are kept. */
static size_t edits_between(struct bytes a, struct bytes b) {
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
            size_t replaced = above[j - 1] + (a.data[i - 1] != b.data[j - 1]);
            row[j] = MIN(replaced, MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3 * width + b.length];
}

void text_suggestion_consider(struct text_suggestion *guess, const char *name) {
    struct bytes typed = bytes_prefix(bytes_of(guess->typed), 256);
    size_t distance = edits_between(typed, bytes_of(name));
    size_t allowed = typed.length < 4 ? 1 : MAX(2, typed.length / 3);
    if (distance <= allowed && (!guess->best || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}
