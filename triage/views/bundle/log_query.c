#include "views/bundle/log_query.h"

ptrdiff_t log_query_match(struct log_query *query, const struct member *member, const struct log_line *line) {
    if (query->last_target != member->target) {
        query->last_target = member->target;
        query->last_position = -1;
        vec_each(target, &query->targets)
            if (*target == member->target)
                query->last_position = target - query->targets.items;
    }
    if (query->last_position < 0 || line->level < query->level || !time_range_contains(query->range, line->time))
        return -1;
    if (query->regex && !regex_matches(query->regex, line->raw))
        return -1;
    return query->last_position;
}

enum terminal_style log_query_style(enum log_level level) {
    if (level >= LOG_ERROR)
        return STYLE_RED;
    return level == LOG_WARN ? STYLE_YELLOW : STYLE_PLAIN;
}
