/* Where text for people goes, and what that place can show. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

struct terminal {
    FILE *out;
    size_t width; /* in columns; 0: lines may be of any length */
    bool colour;
    bool is_tty;   /* a person is looking at it, so it is no place for binary data */
    size_t height; /* of that screen, in lines; 0: unknown */
};

/* Describes `out`, which ends in `descriptor` (-1 for a file). It honours COLUMNS, NO_COLOR and TERM=dumb. */
struct terminal terminal_detect(FILE *out, int descriptor);

enum terminal_style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_YELLOW, STYLE_GREEN, STYLE_CYAN };

/* What switches to that style, or "" without colour. STYLE_PLAIN switches back. */
const char *terminal_style(const struct terminal *terminal, enum terminal_style style);

/* The columns that text takes, once it has been made visible. */
size_t terminal_columns(struct bytes visible);

/* Which part of a text gives way to "…" when it is too long. */
enum terminal_truncate { TRUNCATE_END, TRUNCATE_MIDDLE, TRUNCATE_START };

/* Appends untrusted `text`, made visible and cut to `columns`. 0 is no limit. */
void terminal_add_truncated(struct buffer *out, struct bytes text, size_t columns, enum terminal_truncate cut);

/* Prints, as one line of any length, text that has been made visible. */
void terminal_put(const struct terminal *terminal, enum terminal_style style, struct bytes visible);

/* Each prints one line, in which anything may be untrusted. What is too long is cut, or is wrapped at spaces. */
void terminal_line(const struct terminal *terminal, enum terminal_style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
void terminal_wrap(const struct terminal *terminal, enum terminal_style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
