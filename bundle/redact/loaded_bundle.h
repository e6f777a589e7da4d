/* Masks a bundle that has been loaded, before anything is worked out from it, so that no report or view can repeat a
 * secret however it wraps, truncates or escapes the text. Function names and the paths of files are not touched. */
#pragma once

#include "loader/bundle_load.h"
#include "redact/redact.h"

void redact_bundle(struct bundle *bundle);

/* For a log that was folded in a second pass, after log_finish. */
void redact_log(struct redactor *redactor, struct arena *arena, struct log *log);

/* Takes `err` over, which may be NULL. A reader's error can quote its file. */
struct error *redact_error(struct error *err) MUST_USE;
