#include "redact/stages/quoted_string.h"

#include "base/ascii.h"

/* Returns the letter that follows the backslash, or 0 if the byte needs no escape. */
static char escape_letter(char c) {
    switch (c) {
    case '"':
    case '\\':
        return c;
    case '\n':
        return 'n';
    case '\r':
        return 'r';
    default:
        return 0;
    }
}

void quoted_string_append(struct buffer *out, struct bytes text) {
    char *end = buffer_reserve(out, 2 * text.length);
    for (size_t i = 0; i < text.length; i++) {
        char letter = escape_letter(text.data[i]);
        if (letter) {
            *end++ = '\\';
            *end++ = letter;
        } else {
            *end++ = text.data[i];
        }
    }
    buffer_set_length(out, (size_t)(end - out->data));
}

bool quoted_string_copy_masks(const char **masked, char *text, size_t length) {
    const char *in = *masked;
    bool changed = false;
    for (size_t i = 0; i < length; i++) {
        char unmasked = text[i];
        char letter = escape_letter(text[i]);
        if (letter) {
            unmasked = letter;
            in++; /* the backslash */
        }
        if (*in != unmasked) {
            text[i] = *in;
            changed = true;
        }
        in++;
    }
    *masked = in;
    return changed;
}

bool quoted_string_mask_label(struct redactor *redactor, struct bytes key, char *value, size_t length) {
    AUTO_BUFFER line = {0};
    buffer_add_byte(&line, '{');
    for (size_t i = 0; i < key.length; i++)
        buffer_add_byte(&line, (char)(ascii_is_word(key.data[i]) ? key.data[i] : '_'));
    buffer_add_text(&line, "=\"");
    size_t value_start = line.length;
    quoted_string_append(&line, (struct bytes){value, length});
    buffer_add_text(&line, "\"}");
    text_stage_mask(redactor, line.data, line.length);
    const char *masked = line.data + value_start;
    return quoted_string_copy_masks(&masked, value, length);
}
