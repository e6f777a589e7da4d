/* A borrowed slice of text or binary data, and functions to search and split one. It need not be NUL-terminated. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/base.h"

struct bytes {
    const char *data;
    size_t length;
};

/* `printf("%.*s", BYTES_ARG(name))`. */
#define BYTES_ARG(bytes) (int)(bytes).length, (bytes).data

static inline struct bytes bytes_of(const char *text) {
    return (struct bytes){text, strlen(text)};
}

/* The first `length` bytes, or all of a shorter slice. */
static inline struct bytes bytes_prefix(struct bytes text, size_t length) {
    return (struct bytes){text.data, MIN(length, text.length)};
}

/* What follows the first `length` bytes. It is empty for a shorter slice. */
static inline struct bytes bytes_skip(struct bytes text, size_t length) {
    length = MIN(length, text.length);
    if (length == 0)
        return text; /* `data` may be NULL */
    return (struct bytes){text.data + length, text.length - length};
}

static inline bool bytes_equal(struct bytes a, struct bytes b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static inline bool bytes_is(struct bytes a, const char *text) {
    return bytes_equal(a, bytes_of(text));
}

static inline bool bytes_starts_with(struct bytes text, const char *prefix) {
    return bytes_is(bytes_prefix(text, strlen(prefix)), prefix);
}

static inline bool bytes_ends_with(struct bytes text, const char *suffix) {
    size_t length = strlen(suffix);
    return text.length >= length && bytes_is(bytes_skip(text, text.length - length), suffix);
}

/* Removes `prefix` from `rest`, if it is there. */
static inline bool bytes_consume(struct bytes *rest, const char *prefix) {
    if (!bytes_starts_with(*rest, prefix))
        return false;
    *rest = bytes_skip(*rest, strlen(prefix));
    return true;
}

/* The offset of the first `needle`, or of the last `byte`; -1 if there is none. */
ptrdiff_t bytes_find(struct bytes text, const char *needle);
ptrdiff_t bytes_find_last(struct bytes text, char byte);

static inline bool bytes_contains(struct bytes text, const char *needle) {
    return bytes_find(text, needle) >= 0;
}

/* Removes ASCII whitespace from both ends. */
struct bytes bytes_trim(struct bytes text);

/* Like strsep: returns the text before the first `separator`, or all of it, and advances `rest` past the separator. */
struct bytes bytes_cut(struct bytes *rest, char separator);

/* Returns the next whitespace-separated word and advances `rest` past it. The word is empty at the end. */
struct bytes bytes_word(struct bytes *rest);

/* What follows the last slash. */
struct bytes bytes_base_name(struct bytes path);

/* These succeed only if all of `text` is one number that is in range. Hex may start with "0x". */
bool bytes_to_int(struct bytes text, int64_t *value);
bool bytes_to_hex(struct bytes text, uint64_t *value);
bool bytes_to_double(struct bytes text, double *value);

/* A NUL-terminated copy, which the caller frees. */
char *bytes_dup(struct bytes text);
