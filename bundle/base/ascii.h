/* Character classes like those of <ctype.h>, but independent of the locale, and inline for use on every byte. */
#pragma once

#include <strings.h>

#include "base/bytes.h"

static inline bool ascii_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static inline bool ascii_is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static inline bool ascii_is_letter(char c) {
    return ascii_is_lower((char)(c | 0x20));
}

static inline bool ascii_is_alnum(char c) {
    return ascii_is_letter(c) || ascii_is_digit(c);
}

static inline bool ascii_is_hex(char c) {
    return ascii_is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
}

/* Letters, digits, '_', '-' and '.'. */
static inline bool ascii_is_word(char c) {
    return ascii_is_alnum(c) || c == '_' || c == '-' || c == '.';
}

static inline bool ascii_is_base64(char c) {
    return ascii_is_alnum(c) || c == '+' || c == '/' || c == '=';
}

static inline bool ascii_is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* Every byte below a space except tab, so NUL, CR and LF count. */
static inline bool ascii_is_control(char c) {
    return (uint8_t)c < ' ' && c != '\t';
}

static inline bool ascii_is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

/* The byte at `index`, or '\n' past the end. */
static inline char ascii_at(struct bytes text, size_t index) {
    if (index >= text.length)
        return '\n';
    return text.data[index];
}

/* The longest prefix whose bytes are all in the class, as with strspn. */
static inline struct bytes ascii_span(struct bytes text, bool (*in_class)(char)) {
    size_t length = 0;
    while (length < text.length && in_class(text.data[length]))
        length++;
    return (struct bytes){text.data, length};
}

static inline struct bytes ascii_skip(struct bytes text, bool (*in_class)(char)) {
    return bytes_skip(text, ascii_span(text, in_class).length);
}

/* Removes trailing bytes that are in `set`. */
static inline struct bytes ascii_trim_end(struct bytes text, const char *set) {
    while (text.length && ascii_is_one_of(text.data[text.length - 1], set))
        text.length--;
    return text;
}

static inline bool ascii_all(struct bytes text, bool (*in_class)(char)) {
    return ascii_span(text, in_class).length == text.length;
}

static inline size_t ascii_count(struct bytes text, bool (*in_class)(char)) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        if (in_class(text.data[i]))
            count++;
    return count;
}

/* Whether `word` is in `list`, ignoring case. Each word in the list is followed by a space, as in "get put ". */
static inline bool ascii_is_in_word_list(struct bytes word, const char *list) {
    for (const char *end = strchr(list, ' '); end; end = strchr(list, ' ')) {
        if ((size_t)(end - list) == word.length && strncasecmp(list, word.data, word.length) == 0)
            return true;
        list = end + 1;
    }
    return false;
}
