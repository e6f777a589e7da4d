/* The `list` view: functions line by line, beside their source code if that can be found. */
#pragma once

#include "views/display.h"
#include "views/profile/call_stats.h"

/* Lists the nodes of `functions`, which must be BY_FUNCTION, in their current order. */
void source_listing_print(const struct display *display, const struct selected_profile *selected,
                          const struct call_stats *functions, const char *const *folders, size_t folder_count);
