/* Finds out whether a window's entries are newest first, from their times and from the order of the lines in stacks,
 * and puts them oldest first. */
#pragma once

#include "formats/text/entry_window.h"

enum entry_order {
    ENTRY_ORDER_OLDEST_FIRST,
    ENTRY_ORDER_LINES_REVERSED,   /* every line */
    ENTRY_ORDER_ENTRIES_REVERSED, /* a line without a time still follows the line that it continues */
    ENTRY_ORDER_TIMES_REVERSED,   /* lines with the same time are still oldest first */
};

/* The entries' prefixes must have been found. */
enum entry_order entry_order_detect(const struct entry_window *window);

void entry_order_restore(struct entry_window *window, enum entry_order order);
