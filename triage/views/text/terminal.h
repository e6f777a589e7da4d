/* An output stream, with its width and whether it has color.
 *
 * This folder formats text: lines here, columns in table.h, numbers in quantity.h and sparkline.h, and markup in
 * xml_escape.h. Text from a bundle is untrusted. "Escaped" means that it has been through text_add_escaped. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

struct terminal {
    FILE *out;
    size_t width; /* in columns; 0 for unlimited */
    bool color;
    bool is_tty;
    size_t height; /* in lines; 0 if unknown */
};

/* Describes `out`, which writes to `fd` (-1 for a file). It honours COLUMNS, NO_COLOR and TERM=dumb. */
struct terminal terminal_detect(FILE *out, int fd);

enum terminal_style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_YELLOW, STYLE_GREEN, STYLE_CYAN };

/* Returns the escape sequence for a style, or "" without color. STYLE_PLAIN resets the style. */
const char *terminal_style(const struct terminal *terminal, enum terminal_style style);

/* Returns the display width of escaped text. */
size_t terminal_columns(struct bytes escaped);

/* Which part of a text that is too long is replaced by "…". */
enum terminal_truncate { TRUNCATE_END, TRUNCATE_MIDDLE, TRUNCATE_START };

/* Appends `text`, escaped and truncated to `columns`. 0 is no limit. */
void terminal_add_truncated(struct buffer *out, struct bytes text, size_t columns, enum terminal_truncate where);

/* Appends escaped text as one styled line, of any length. terminal_put prints it instead. */
void terminal_add_line(struct buffer *out, const struct terminal *terminal, enum terminal_style style,
                       struct bytes escaped);
void terminal_put(const struct terminal *terminal, enum terminal_style style, struct bytes escaped);

/* For long outputs that are built line by line. terminal_flush prints and empties the buffer. terminal_flush_if_full
 * does so once it holds enough for one write, and returns false if the output has failed. */
void terminal_flush(const struct terminal *terminal, struct buffer *pending);
bool terminal_flush_if_full(const struct terminal *terminal, struct buffer *pending);

/* These escape and print one line. If it is too wide, the first truncates it, and the second wraps it at spaces. */
void terminal_line(const struct terminal *terminal, enum terminal_style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
void terminal_wrap(const struct terminal *terminal, enum terminal_style style, const char *format, ...)
    PRINTF_LIKE(3, 4);
