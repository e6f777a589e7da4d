/* UTF-8 decoding, escaping of untrusted text for display, and "did you mean" suggestions. */
#pragma once

#include "base/buffer.h"

#define TEXT_INVALID UINT32_MAX

/* Consumes one UTF-8 character from `rest`, which must not be empty, and returns its code point.
 * For an invalid sequence, it consumes one byte and returns TEXT_INVALID. */
uint32_t text_next_char(struct bytes *rest);

/* Consumes and returns the leading printable ASCII, which needs no escaping and takes one column for each byte. */
struct bytes text_take_printable(struct bytes *rest);

/* Appends `text` so that it cannot control a terminal. Control characters (including newline and tab), bidirectional
 * controls and invalid bytes become escapes such as \n, \x1b and \u202e. */
void text_add_escaped(struct buffer *out, struct bytes text);

/* Appends `text` with U+FFFD in place of each NUL and each byte that is not UTF-8, as JSON needs. */
void text_add_valid_utf8(struct buffer *out, struct bytes text);

/* Appends `text` as one word of a POSIX shell command, quoted only if necessary. */
void text_add_shell_word(struct buffer *out, struct bytes text);

/* Appends two lower-case hex digits for each byte. */
void text_add_hex(struct buffer *out, struct bytes bytes);

size_t text_char_count(struct bytes text);

/* Finds the valid name that is closest to a mistyped one. Initialise it with only `typed` set, call
 * text_suggestion_consider with each valid name, then read `best`. */
struct text_suggestion {
    const char *typed;
    const char *best; /* NULL if no name was close enough */
    size_t distance;  /* the edit distance of `best` */
};

void text_suggestion_consider(struct text_suggestion *suggestion, const char *name);
