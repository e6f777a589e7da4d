/* Selects log lines by target, level, time and pattern. */
#pragma once

#include "parse/regex.h"
#include "views/display.h"
#include "views/select/time_range.h"

struct log_query {
    target_list targets;
    enum log_level level; /* the minimum; LOG_UNKNOWN matches all */
    struct time_range range;
    struct regex *regex; /* NULL matches all */

    /* Lines come a file at a time, so log_query_match caches its last lookup in `targets`. */
    const struct bundle_target *last_target;
    ptrdiff_t last_position;
};

/* Returns the index in `targets` of the line's target, or -1 if the line does not match. */
ptrdiff_t log_query_match(struct log_query *query, const struct member *member, const struct log_line *line);

/* Returns the style in which a line of that level is printed. */
enum terminal_style log_query_style(enum log_level level);
