/* The `top` view: a table of the largest functions, files or lines. */
#pragma once

#include "views/display.h"
#include "views/profile/call_stats.h"

/* Prints the nodes in their current order. */
void top_print(const struct display *display, const struct selected_profile *selected, const struct call_stats *stats);

/* Prints "# type unit total", and then "flat<TAB>cum<TAB>name", in the profile's own unit and with full names. */
void top_print_tsv(const struct display *display, const struct selected_profile *selected,
                   const struct call_stats *stats);
