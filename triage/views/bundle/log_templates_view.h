/* The `logs --templates` view: lines that differ only in their variable parts, with their counts. */
#pragma once

#include "views/bundle/log_query.h"

/* Prints each target's templates, most common first. It reads the input again only for a time range or a pattern. */
void log_templates_view_print(const struct display *display, const struct bundle *bundle, struct log_query *query);
