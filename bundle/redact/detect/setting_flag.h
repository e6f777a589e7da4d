/* Masks the argument after a command-line flag that takes a secret: `--password x`, `"-token", "x"` and `mysql -px`. */
#pragma once

#include "redact/detect/setting_syntax.h"

/* Called for a name that starts with "-" and has no separator. If it takes a secret, sets `scan->pending_flag`. */
void setting_flag_start(struct secret_scan *scan, const struct scanned_setting *setting, struct bytes rest);

/* Handles one token while a flag is pending. Returns whether it has moved the scan. */
bool setting_flag_step(struct secret_scan *scan, struct bytes ahead);
