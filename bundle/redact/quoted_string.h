/* Lets the scanner see a decoded string as it would stand between quotes, and carries its masks back. */
#pragma once

#include "base/buffer.h"

/* Appends `text` with its quotes, backslashes and line ends escaped. */
void quoted_string_append(struct buffer *out, struct bytes text);

/* `*masked` points at what quoted_string_append made of `text`, since scanned, and is moved past it. Returns whether
 * `text` has changed. */
bool quoted_string_copy_masks(const char **masked, char *text, size_t length);
