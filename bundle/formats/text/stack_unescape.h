/* Turns a stack that a logger has put on one line back into lines. */
#pragma once

#include "base/buffer.h"

/* Whether `text`, which is followed by a NUL, has several lines, or a stack whose newlines are escaped or lost. */
bool stack_unescape_is_needed(struct bytes text);

/* Replaces the content of `lines`. A quoted value that holds a stack gets lines of its own:
 *
 *     msg=failed stack="a()\n\ta.go:1" id=7     gives     msg=failed stack= / a() / a.go:1 / id=7 */
void stack_unescape_lines(struct bytes text, struct buffer *lines);
