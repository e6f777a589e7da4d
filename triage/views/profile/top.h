/* The functions, files or lines that account for most of a profile. */
#pragma once

#include "views/display.h"
#include "views/profile/call_stats.h"

/* Each prints the nodes in the order that they have. */
void top_print(const struct display *display, const struct selected_profile *subject, const struct call_stats *calls);

/* "# type unit total", then "flat<TAB>cum<TAB>name", in the profile's own unit and with whole names. */
void top_print_tsv(const struct display *display, const struct selected_profile *subject,
                   const struct call_stats *calls);
