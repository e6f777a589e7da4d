/* The lines of a bundle's logs, whole and as they were written. */
#pragma once

#include "views/bundle/log_query.h"

/* Reads the input again. Files come by target and then by time, whatever their order in the archive. With a limit,
 * the last lines are shown. */
void log_lines_print(const struct display *display, const struct bundle *bundle, struct log_query *query);
