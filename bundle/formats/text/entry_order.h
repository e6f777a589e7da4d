/* Detects that the entries of a window are newest first, as many log stores export them, and puts them oldest first.
 * Two kinds of evidence vote: the times of consecutive entries, and the order of the lines at the start of a stack. */
#pragma once

#include "formats/text/entry_window.h"

enum entry_order {
    ENTRY_ORDER_OLDEST_FIRST,
    ENTRY_ORDER_LINES_REVERSED,   /* every line */
    ENTRY_ORDER_ENTRIES_REVERSED, /* a line without a time still follows the line that it continues */
    ENTRY_ORDER_TIMES_REVERSED,   /* lines with the same time are still oldest first */
};

/* Call entry_window_find_prefixes first. */
enum entry_order entry_order_detect(const struct entry_window *window);

void entry_order_restore(struct entry_window *window, enum entry_order order);
