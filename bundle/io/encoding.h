/* Text as editors and shells save it, turned into UTF-8 with LF line ends. Each filter borrows `in`, looks at its
 * start, and is NULL where `in` can be read as it is. */
#pragma once

#include "io/stream.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define UTF16LE_BOM "\xff\xfe"
#define UTF16BE_BOM "\xfe\xff"

/* Returns `text` without a leading UTF-8 byte-order mark. */
struct bytes encoding_skip_bom(struct bytes text);

/* Takes a byte-order mark off `in`, and decodes the UTF-16 or UTF-32 that it announces. */
struct stream *encoding_decode(struct stream *in);

/* For text whose lines end in CRLF, or in CR alone. */
struct stream *encoding_normalize_newlines(struct stream *in);

/* Whether `head` is free of the control characters that no text holds. */
bool encoding_is_text(struct bytes head);
