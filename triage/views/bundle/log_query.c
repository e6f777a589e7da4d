#include "views/bundle/log_query.h"

#include "base/timestamp.h"
#include "base/units.h"
#include "redact/loaded_bundle.h"
#include "views/text/table.h"

struct template_builder {
    struct log_query *query;
    struct pool *pool;
    struct log *logs; /* for each of the query's targets */
};

enum terminal_style log_query_style(enum log_level level) {
    return level >= LOG_ERROR ? STYLE_RED : level == LOG_WARN ? STYLE_YELLOW : STYLE_PLAIN;
}

ptrdiff_t log_query_match(struct log_query *query, const struct member *member, const struct log_line *line) {
    if (query->last_target != member->target) {
        query->last_target = member->target;
        query->last_position = -1;
        vec_each(target, &query->targets)
            if (*target == member->target)
                query->last_position = target - query->targets.items;
    }
    bool wanted = query->last_position >= 0 && line->level >= query->level &&
                  time_range_contains(query->period, line->time) &&
                  (!query->regex || regex_matches(query->regex, line->raw));
    return wanted ? query->last_position : -1;
}

static bool fold_line(void *context, const struct member *member, const struct log_line *line) {
    struct template_builder *folding = context;
    ptrdiff_t target = log_query_match(folding->query, member, line);
    if (target >= 0)
        log_add(&folding->logs[target], folding->pool, member->path, line);
    return true;
}

static struct timestamp_text clock_text(int64_t time) {
    return time ? timestamp_format(time, TIMESTAMP_CLOCK) : (struct timestamp_text){""};
}

static void print_heading(const struct display *display, const char *target, const struct log *log) {
    AUTO_BUFFER line = {0};
    buffer_printf(&line, "logs%s%s", *target ? " of " : "", target);
    if (log->first > 0 && log->last >= log->first)
        buffer_printf(&line, " · %s from %s", units_duration(timestamp_seconds(log->last - log->first)).text,
                      timestamp_format(log->first, TIMESTAMP_RFC3339).text);
    for (unsigned level = LOG_LEVEL_COUNT, listed = 0; level-- > 0;)
        if (log->counts[level])
            buffer_printf(&line, "%s%s %s", listed++ ? ", " : " · ", units_number((double)log->counts[level]).text,
                          level ? log_level_name(level) : "with no level");
    terminal_wrap(display->terminal, STYLE_BOLD, "%s", buffer_text(&line));
}

static void print_log(const struct display *display, const char *target, const struct log *log, enum log_level least) {
    static const struct table_column columns[] = {
        {.title = "count"},
        {.title = "level", .align_left = true},
        {.title = "first", .drop_order = 2},
        {.title = "last", .drop_order = 1},
        {.align_left = true, .shrinks = true, .preferred_width = 70},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    size_t count = 0;
    vec_each(found, &log->templates) {
        if (found->level < least || ++count > display_rows(display, SIZE_MAX))
            continue;
        table_add(table, log_query_style(found->level), units_number((double)found->count).text,
                  found->level ? log_level_name(found->level) : "", clock_text(found->first).text,
                  clock_text(found->last).text, found->count == 1 ? found->example : found->text);
    }
    print_heading(display, target, log);
    table_print(table, display->terminal);
    display_omitted(display, count, "templates");
}

void log_query_print_templates(const struct display *display, const struct bundle *bundle, struct log_query *query) {
    AUTO_FREE struct log *logs = xcalloc(query->targets.count, sizeof *logs);
    AUTO(redactor) redactor = redactor_new();
    bool again = query->regex || query->period.from || query->period.to;
    if (again)
        bundle_each_log_line(bundle, fold_line,
                             &(struct template_builder){.query = query, .pool = bundle->pool, .logs = logs});
    for (size_t i = 0; i < query->targets.count; i++) {
        const struct bundle_target *target = query->targets.items[i];
        log_finish(&logs[i]);
        redact_log(redactor, pool_arena(bundle->pool), &logs[i]);
        fputs(i ? "\n" : "", display->terminal->out);
        print_log(display, target->name, again ? &logs[i] : &target->evidence.log, query->level);
        log_free(&logs[i]);
    }
}
