/* Stream filters that convert text to UTF-8 with LF line ends. This is the only code that knows byte-order marks.
 * Each filter borrows `in` and peeks at its start. It returns NULL if `in` needs no conversion. */
#pragma once

#include "io/stream.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define UTF16LE_BOM "\xff\xfe"
#define UTF16BE_BOM "\xfe\xff"

/* Returns `text` without a leading UTF-8 byte-order mark. */
struct bytes encoding_skip_bom(struct bytes text);

/* Consumes a byte-order mark from `in`. If it is that of UTF-16 or UTF-32, returns a stream that converts to UTF-8. */
struct stream *encoding_decode(struct stream *in);

/* Converts text whose lines end in CRLF, or in CR alone. */
struct stream *encoding_normalize_newlines(struct stream *in);

/* Both filters, as far as `in` needs them. It borrows `in`, and is never NULL. */
struct text_input {
    struct stream *stream; /* the text; it may be `in` itself */
    struct stream *decoded, *normalized;
};

struct text_input *encoding_open_text(struct stream *in);
void encoding_close_text(struct text_input *text);
DEFINE_AUTO(text_input, encoding_close_text)

/* Whether `head` has no control characters other than those found in text: BEL to CR, SUB and ESC. */
bool encoding_is_text(struct bytes head);
