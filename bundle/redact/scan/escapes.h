/* Decodes the escapes in a line, and maps positions in the result back to the original.
 *
 * Escapes can hide a secret from the detectors: a color code may separate a name from its value, and the quotes around
 * them may be written as %22, &quot; or \u0022. Such a line is decoded and scanned a second time, and what is found in
 * the decoded text is masked in the original. */
#pragma once

#include "base/bytes.h"
#include "redact/scan/window.h"

enum { MAX_DECODED_LINE = REDACT_LOOKBEHIND + REDACT_LOOKAHEAD };

struct decoded_line {
    const char *original;
    size_t first_maskable; /* the bytes of `original` before this may already have been written out */
    size_t length;
    char text[MAX_DECODED_LINE];
    uint16_t starts[MAX_DECODED_LINE], ends[MAX_DECODED_LINE]; /* each decoded byte's range in `original` */
};

/* Whether `text`, which is not empty, starts with an escape. `previous` is the byte before it. */
bool escapes_start_at(struct bytes text, char previous);

/* `line` has at most MAX_DECODED_LINE bytes. */
void escapes_decode(struct bytes line, size_t first_maskable, struct decoded_line *decoded);

/* Returns the maskable part of the original that `span` of the decoded text came from. It may be empty. */
struct bytes escapes_original(const struct decoded_line *decoded, struct bytes span);
