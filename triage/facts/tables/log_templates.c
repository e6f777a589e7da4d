/* Log lines, grouped by template. */
#include <math.h>

#include "base/timestamp.h"
#include "facts/tables/tables.h"

struct template_row {
    const char *text, *example, *level, *first_time, *file;
    double count, rate, share;
};

static struct rows make_templates(struct facts *facts) {
    const struct log *log = &facts->evidence->log;
    if (log_line_count(log) == 0)
        return facts_absent(facts, "logs", "log lines");
    double seconds = NAN;
    if (log->first)
        seconds = fmax(1, timestamp_seconds(log->last) - timestamp_seconds(log->first));
    AUTO_VEC(struct template_row) rows = {0};
    vec_each(template, &log->templates) {

        vec_push(&rows, (struct template_row){
                            .text = template->text,
                            .example = template->example,
                            .level = log_level_name(template->level),
                            .first_time = facts_clock_time(facts, template->first),
                            .file = template->file,
                            .count = (double)template->count,
                            .rate = (double)template->count / seconds,
                            .share = (double)template->count / (double)log_line_count(log),
                        });
    }
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column columns[] = {
    COLUMN(template_row, text, TYPE_TEXT, "the message, with <*> where lines differ"),
    COLUMN(template_row, example, TYPE_TEXT, "one such line"),
    COLUMN(template_row, level, TYPE_TEXT, "trace, debug, info, warn, error, fatal or unknown"),
    COLUMN(template_row, count, TYPE_NUMBER, "how many lines there are"),
    COLUMN(template_row, rate, TYPE_RATE, "how often they come, for which a log needs times"),
    COLUMN(template_row, share, TYPE_SHARE, "their share of all lines"),
    COLUMN(template_row, first_time, TYPE_TEXT, "when the first came, in UTC"),
    COLUMN(template_row, file, TYPE_TEXT, "the log's file"),
    {0},
};

const struct fact_table logs_templates_table = {
    .schema = {"logs.templates", "log lines that differ only in their values, commonest first",
               sizeof(struct template_row), columns},
    .make = make_templates,
};
