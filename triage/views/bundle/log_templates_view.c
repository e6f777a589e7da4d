#include "views/bundle/log_templates_view.h"

#include "base/timestamp.h"
#include "base/units.h"
#include "loader/bundle_load.h"
#include "redact/loaded_bundle.h"
#include "views/text/table.h"

struct template_builder {
    struct log_query *query;
    struct pool *pool;
    struct log *logs; /* for each of the query's targets */
};

static bool add_line(void *context, const struct member *member, const struct log_line *line) {
    struct template_builder *builder = context;
    ptrdiff_t target = log_query_match(builder->query, member, line);
    if (target >= 0)
        log_add(&builder->logs[target], builder->pool, member->path, line);
    return true;
}

static void print_heading(const struct display *display, const char *target, const struct log *log) {
    AUTO_BUFFER line = {0};
    buffer_add_text(&line, "logs");
    if (*target)
        buffer_printf(&line, " of %s", target);
    if (log->first > 0 && log->last >= log->first)
        buffer_printf(&line, " · %s from %s", units_duration(timestamp_seconds(log->last - log->first)).text,
                      timestamp_format(log->first, TIMESTAMP_RFC3339).text);
    const char *separator = " · ";
    for (unsigned level = LOG_LEVEL_COUNT; level-- > 0;) {
        if (!log->counts[level])
            continue;
        const char *name = level == LOG_UNKNOWN ? "with no level" : log_level_name(level);
        buffer_printf(&line, "%s%s %s", separator, units_number((double)log->counts[level]).text, name);
        separator = ", ";
    }
    terminal_wrap(display->terminal, STYLE_BOLD, "%s", buffer_text(&line));
}

static void print_log(const struct display *display, const char *target, const struct log *log,
                      enum log_level min_level) {
    static const struct table_column columns[] = {
        {.title = "count"},
        {.title = "level", .align_left = true},
        {.title = "first", .drop_order = 2},
        {.title = "last", .drop_order = 1},
        {.align_left = true, .shrinks = true, .preferred_width = 70},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    size_t count = 0;
    vec_each(template, &log->templates) {
        if (template->level < min_level)
            continue;
        count++;
        if (count > display_rows(display, count))
            continue;
        table_add(table, log_query_style(template->level), units_number((double)template->count).text,
                  template->level ? log_level_name(template->level) : "",
                  display_time(template->first, TIMESTAMP_CLOCK).text,
                  display_time(template->last, TIMESTAMP_CLOCK).text,
                  template->count == 1 ? template->example : template->text);
    }
    print_heading(display, target, log);
    table_print(table, display->terminal);
    display_omitted(display, count, "templates");
}

void log_templates_view_print(const struct display *display, const struct bundle *bundle, struct log_query *query) {
    AUTO_FREE struct log *logs = xcalloc(query->targets.count, sizeof *logs);
    AUTO(redactor) redactor = redactor_new();
    bool reads_again = query->regex || query->range.from || query->range.to;
    if (reads_again)
        bundle_each_log_line(bundle, add_line,
                             &(struct template_builder){.query = query, .pool = bundle->pool, .logs = logs});
    for (size_t i = 0; i < query->targets.count; i++) {
        const struct bundle_target *target = query->targets.items[i];
        log_finish(&logs[i]);
        redact_log(redactor, pool_arena(bundle->pool), &logs[i]);
        if (i)
            fputc('\n', display->terminal->out);
        print_log(display, target->name, reads_again ? &logs[i] : &target->evidence.log, query->level);
        log_free(&logs[i]);
    }
}
