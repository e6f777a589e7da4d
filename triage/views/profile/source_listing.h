/* Functions line by line, beside their source where that can be found. */
#pragma once

#include "views/display.h"
#include "views/profile/call_stats.h"

/* Lists the nodes of `functions`, which were counted BY_FUNCTION, in the order that they have. */
void source_listing_print(const struct display *display, const struct selected_profile *subject,
                          const struct call_stats *functions, const char *const *folders, size_t folder_count);
