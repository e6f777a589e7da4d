/* Describes a file that no format recognizes, for the message that tells the user why it was skipped. */
#pragma once

#include "base/arena.h"

/* Guesses what the file that starts with `head` is, as in "it is a PDF document". A short text is quoted, because it
 * is usually a server's error message that was saved in place of the real response. */
const char *unknown_format_describe(struct arena *arena, struct bytes head);

/* Returns the start of `text` on one line, in quotation marks and with control characters escaped. */
const char *unknown_format_quote(struct arena *arena, struct bytes text);
