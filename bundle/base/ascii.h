/* Classes of bytes, the same in every locale and cheap enough to ask of each byte of a log. */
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

/* What names and most tokens are made of. */
static inline bool ascii_is_word(char c) {
    return ascii_is_alnum(c) || c == '_' || c == '-' || c == '.';
}

static inline bool ascii_is_base64(char c) {
    return ascii_is_alnum(c) || c == '+' || c == '/' || c == '=';
}

static inline bool ascii_is_blank(char c) {
    return c == ' ' || c == '\t';
}

/* NUL and line ends too, but not a tab. */
static inline bool ascii_is_control(char c) {
    return (uint8_t)c < ' ' && c != '\t';
}

static inline bool ascii_is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

/* The byte at `index`. Past the end, text reads as if its line had ended. */
static inline char ascii_at(struct bytes text, size_t index) {
    return (char)(index < text.length ? text.data[index] : '\n');
}

/* The leading bytes that are all of one class. */
static inline struct bytes ascii_span(struct bytes text, bool (*belongs)(char)) {
    size_t length = 0;
    while (length < text.length && belongs(text.data[length]))
        length++;
    return (struct bytes){text.data, length};
}

static inline struct bytes ascii_skip(struct bytes text, bool (*belongs)(char)) {
    return bytes_skip(text, ascii_span(text, belongs).length);
}

/* Without those of its last bytes that are in `set`. */
static inline struct bytes ascii_trim_end(struct bytes text, const char *set) {
    while (text.length && ascii_is_one_of(text.data[text.length - 1], set))
        text.length--;
    return text;
}

static inline bool ascii_all(struct bytes text, bool (*belongs)(char)) {
    return ascii_span(text, belongs).length == text.length;
}

static inline size_t ascii_count(struct bytes text, bool (*belongs)(char)) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += belongs(text.data[i]);
    return count;
}

/* Whether `word` is, in any case, among `words`, which are in lower case and each followed by a space. */
static inline bool ascii_is_in_word_list(struct bytes word, const char *words) {
    for (const char *end = NULL; (end = strchr(words, ' ')); words = end + 1) {
        if ((size_t)(end - words) == word.length && strncasecmp(words, word.data, word.length) == 0)
            return true;
    }
    return false;
}
