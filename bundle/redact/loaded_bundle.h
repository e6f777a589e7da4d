/* Masks a loaded bundle before anything is derived from it. No report or view can then repeat a secret, however it
 * wraps, truncates or escapes the text. Function names and file paths are not changed. */
#pragma once

#include "model/bundle.h"
#include "redact/redact.h"

void redact_bundle(struct bundle *bundle);

/* Masks a log that was grouped into templates in a second pass. Call it after log_finish. */
void redact_log(struct redactor *redactor, struct arena *arena, struct log *log);

/* Returns a masked copy of `err` and frees the original, which may be NULL. A reader's error can quote its input. */
struct error *redact_error(struct error *err) MUST_USE;
