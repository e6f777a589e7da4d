/* The `tree` and `peek` views: each function between its callers and its callees. */
#pragma once

#include "views/display.h"
#include "views/profile/call_stats.h"

/* Prints the nodes in their current order. It calls call_stats_find_edges for those that it prints. */
void tree_print(const struct display *display, const struct selected_profile *selected, struct call_stats *stats);

/* Prints top's header, and then "weight<TAB>caller<TAB>callee" for each edge of those nodes. */
void tree_print_tsv(const struct display *display, const struct selected_profile *selected, struct call_stats *stats);
