/* Words for a file that no format reads. */
#pragma once

#include "base/arena.h"

/* What the file that starts with `head` seems to be, as in "it is a PDF document". A short text is quoted, because
 * it is usually a server's refusal that was saved in place of what was asked for. */
const char *unknown_format_describe(struct arena *arena, struct bytes head);

/* The start of `text`, on one line, safe to show and in quotation marks. */
const char *unknown_format_quote(struct arena *arena, struct bytes text);
