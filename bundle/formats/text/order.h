/* Finds out whether a window's entries are newest first, from their times and from the order of the lines in stacks,
 * and puts them oldest first. */
#pragma once

#include "formats/text/window.h"

enum order {
    ORDER_OLDEST_FIRST,
    ORDER_LINES_REVERSED,   /* every line */
    ORDER_ENTRIES_REVERSED, /* a line without a time still follows the line that it continues */
    ORDER_TIMES_REVERSED,   /* lines with the same time are still oldest first */
};

/* The entries' prefixes must have been found. */
enum order order_detect(const struct window *window);

void order_restore(struct window *window, enum order order);
