/* Masks strings that a parser has already unquoted. The detectors need the context of a value, so the string is quoted
 * again inside a small document, that document is scanned, and the masks are copied back. */
#pragma once

#include "redact/stages/stage.h"

/* Appends `text` with its quotes, backslashes and line ends escaped. */
void quoted_string_append(struct buffer *out, struct bytes text);

/* Copies masks back to `text`. `*masked` points at what quoted_string_append made of it, and is moved past that.
 * Returns whether `text` has changed. */
bool quoted_string_copy_masks(const char **masked, char *text, size_t length);

/* Masks a label's value in place, and returns whether it has changed. It is scanned as Prometheus would write it, so
 * that a label gets the same result in every format. */
bool quoted_string_mask_label(struct redactor *redactor, struct bytes key, char *value, size_t length);
