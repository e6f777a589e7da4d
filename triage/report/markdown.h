/* Escapes untrusted text for Markdown. Issue trackers turn plain text into links, mentions and emoji, and a backslash
 * does not prevent that. So anything but an ordinary word or number is put in a code span. */
#pragma once

#include <stdio.h>

/* Writes `text` on one line, with its unusual words in code spans. */
void markdown_put(FILE *out, const char *text);

/* Writes all of `text` as one code span. */
void markdown_put_code(FILE *out, const char *text);

/* Writes an empty line and a fenced code block. */
void markdown_put_block(FILE *out, const char *const *lines, size_t count);
