/* The two callbacks of redact/redact.h. They are here because the lower layers call them. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Called with each piece of text after its secrets are masked. It may change bytes in place. It should handle whatever
 * starts in [from, limit); the rest of `text` is context. */
typedef void redact_hook(void *context, char *text, size_t length, size_t from, size_t limit);

/* Receives redacted bytes, which are borrowed. Its error is returned by the call that fed the filter. */
typedef struct error *redact_sink(void *context, struct bytes chunk);
