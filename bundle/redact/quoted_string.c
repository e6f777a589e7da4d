#include "redact/quoted_string.h"

/* The letter after the backslash, or 0 for a byte that stands for itself. */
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
    char *at = buffer_reserve(out, 2 * text.length);
    for (size_t i = 0; i < text.length; i++) {
        char letter = escape_letter(text.data[i]);
        if (letter)
            *at++ = '\\';
        *at++ = (char)(letter ? letter : text.data[i]);
    }
    buffer_set_length(out, (size_t)(at - out->data));
}

bool quoted_string_copy_masks(const char **masked, char *text, size_t length) {
    bool changed = false;
    for (size_t i = 0; i < length; i++) {
        char letter = escape_letter(text[i]);
        *masked += letter != 0;
        char c = *(*masked)++;
        if (c != (letter ? letter : text[i])) {
            text[i] = c;
            changed = true;
        }
    }
    return changed;
}
