/* Untrusted bytes as text that is safe to show. */
#pragma once

#include "base/buffer.h"

#define TEXT_INVALID UINT32_MAX

/* Takes one UTF-8 character from `rest`, which must not be empty; or one byte, as TEXT_INVALID. */
uint32_t text_next_char(struct bytes *rest);

/* Takes the printable ASCII at the start, which needs no escape and fills a column a byte. */
struct bytes text_take_printable(struct bytes *rest);

/* Appends `text` so that it can only be read: control characters (newline and tab too), bidirectional controls
 * and invalid bytes become escapes such as \n, \x1b and \u202e. */
void text_add_escaped(struct buffer *out, struct bytes text);

/* Appends `text` with U+FFFD for each NUL and each byte that is not UTF-8, as JSON needs. */
void text_add_valid_utf8(struct buffer *out, struct bytes text);

/* Appends `text` as one word of a POSIX shell command, quoted only if it has to be. */
void text_add_shell_word(struct buffer *out, struct bytes text);

/* Appends two lower-case hex digits for each byte. */
void text_add_hex(struct buffer *out, struct bytes bytes);

/* Characters, not bytes. */
size_t text_char_count(struct bytes text);

/* Finds what a mistyped name was meant to be: zero it, set `typed`, offer each name, then read `best`. */
struct text_suggestion {
    const char *typed;
    const char *best; /* NULL: nothing was near enough */
    size_t distance;
};

void text_suggestion_consider(struct text_suggestion *guess, const char *name);
