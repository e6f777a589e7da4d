/* The `goroutines` view: each group with its counts over time, state, longest wait and creator. */
#pragma once

#include "views/bundle/goroutine_groups.h"
#include "views/display.h"

/* These print the groups in their current order. A stack deeper than `max_depth` loses its middle; 0 is no limit. */
void goroutines_view_print(const struct display *display, const char *target, const struct goroutine_groups *grouped,
                           size_t max_depth);
void goroutines_view_print_json(const struct display *display, const char *target,
                                const struct goroutine_groups *grouped);
