/* The built-in detectors, run as one left-to-right pass over text.
 *
 * The pass splits the text into words and punctuation without knowing its format, and offers each token to the
 * detectors that can start there:
 *
 *     at a word            token_prefix, random_value, keyword_pattern, auth_scheme, pem, setting
 *     at a colon           url_credentials
 *     at a line's start    table_column, next_line
 *     in a multi-token     block, pem and setting_flag get every token until the construct ends
 *     construct
 *
 * A detector that masks a value moves the scan past it, unless its header says otherwise. In the detectors, `ahead` is
 * the text from the current token to the end of the line or the look-ahead, and `rest` is the same after a word. */
#pragma once

#include "redact/scan/scan.h"

/* Builds the detectors' indexes. They are freed with the redactor's arena. */
void detect_init(struct redactor *redactor);

/* Handles every token that starts before `limit`. `scan->in` must hold the rest of each such token's line, or at least
 * REDACT_LOOKAHEAD bytes of it. */
void detect_secrets(struct secret_scan *scan, size_t limit);
