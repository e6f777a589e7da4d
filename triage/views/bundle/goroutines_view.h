/* Groups of goroutines, with their counts over time, state, longest wait and creator. */
#pragma once

#include "views/bundle/goroutine_groups.h"
#include "views/display.h"

/* Each prints the groups in the order that they have. A stack deeper than `depth` loses its middle; 0 keeps all. */
void goroutines_view_print(const struct display *display, const char *target, const struct goroutine_groups *census,
                           size_t depth);
void goroutines_view_print_json(const struct display *display, const char *target,
                                const struct goroutine_groups *census);
