/* Choosing among a bundle's log lines, and what they say as templates with counts. */
#pragma once

#include "parse/regex.h"
#include "views/display.h"
#include "views/select/time_range.h"

struct log_query {
    target_list targets;
    enum log_level level; /* that and worse; LOG_UNKNOWN allows all */
    struct time_range period;
    struct regex *regex; /* NULL allows all */

    /* Lines come a file at a time, so log_query_match remembers its last search among the targets. */
    const struct bundle_target *last_target;
    ptrdiff_t last_position;
};

/* The position of the line's target in the query, or -1 if the line is not wanted. */
ptrdiff_t log_query_match(struct log_query *query, const struct member *member, const struct log_line *line);

enum terminal_style log_query_style(enum log_level level);

/* The commonest first, for each target. It reads the input again only for a period or a pattern. */
void log_query_print_templates(const struct display *display, const struct bundle *bundle, struct log_query *query);
