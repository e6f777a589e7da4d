/* The `logs` view: the lines of a bundle's logs as they were written, with secrets masked.
 *
 * A loaded bundle keeps no lines, so the input is read twice more: to count the matching lines in each file, and to
 * print them. One target's files are printed one after another, by time. Several targets' lines are merged by time. */
#pragma once

#include "views/bundle/log_query.h"

/* If the display has a limit, the last lines are shown. */
void log_lines_print(const struct display *display, const struct bundle *bundle, struct log_query *query);
