/* Each function between its callers and its callees: tree shows the largest, and peek those that match. */
#pragma once

#include "views/display.h"
#include "views/profile/call_stats.h"

/* Each prints the nodes in the order that they have, and finds the edges of those that it prints. */
void tree_print(const struct display *display, const struct selected_profile *subject, struct call_stats *calls);

/* top's header, then "weight<TAB>caller<TAB>callee" for each call to or from those nodes. */
void tree_print_tsv(const struct display *display, const struct selected_profile *subject, struct call_stats *calls);
