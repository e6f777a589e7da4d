/* Splits a stack that a logger has put on one line back into its lines. */
#pragma once

#include "base/buffer.h"

/* Whether `text` has several lines, or a stack whose newlines were escaped or lost. It must be NUL-terminated. */
bool stack_unescape_is_needed(struct bytes text);

/* Replaces the content of `lines`. A quoted value that holds a stack gets lines of its own:
 *
 *     msg=failed stack="a()\n\ta.go:1" id=7     gives     msg=failed stack= / a() / a.go:1 / id=7 */
void stack_unescape_lines(struct bytes text, struct buffer *lines);
