/* The events that rule files declare: a log line that matches, a counter that rises, or a list in a record whose marked
 * item changes. */
#include "facts/metrics.h"
#include "facts/records.h"
#include "facts/tables/events/events.h"

static void add_from_log(struct facts *facts, const struct event_source *source, event_rows *rows) {
    vec_each(template, &facts->evidence->log.templates) {
        if (!regex_matches(source->log, bytes_of(template->example)))
            continue;
        struct event_row *row = event_row_add(rows, source->kind, template->first);
        struct bytes subject = regex_group(source->log, 1);
        if (subject.length)
            row->subject = arena_copy(facts->arena, subject);
        if (template->count > 1)
            row->end = template->last;
        row->count = (double)template->count;
        row->message = template->example;
        row->file = template->file;
    }
}

static void add_from_metric(struct facts *facts, const struct event_source *source, event_rows *rows) {
    struct metric_reading counter = metrics_read_name(facts, source->metric);
    const double *values = counter.values.items;
    for (size_t i = 1; i < counter.values.count; i++) {
        if (!(values[i] > values[i - 1] && values[i - 1] > 0))
            continue;
        struct event_row *row = event_row_add(rows, source->kind, event_row_time(counter.times[i]));
        row->not_before = event_row_time(counter.times[i - 1]);
        row->count = values[i] - values[i - 1];
    }
}

static const char *marked_subject(const struct event_source *source, const struct record *record) {
    if (!source->list)
        return json_text(record->document, source->subject);
    const cJSON *list = json_at(record->document, source->list);
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, list)
        if (cJSON_IsTrue(json_at(item, source->where)))
            return json_text(item, source->subject);
    return NULL;
}

static void add_from_records(struct facts *facts, const struct event_source *source, event_rows *rows) {
    const char *previous = NULL;
    int64_t previous_time = 0;
    vec_each(record, &facts->evidence->records) {
        if (!records_match(facts, record, source->record))
            continue;
        const char *subject = marked_subject(source, record);
        if (!subject || !*subject)
            continue;
        if (previous && strcmp(previous, subject) != 0) {
            struct event_row *row = event_row_add(rows, source->kind, record->time);
            row->not_before = previous_time;
            row->subject = subject;
            row->count = 1;
            row->file = record->file;
        }
        previous = subject;
        previous_time = record->time;
    }
}

void declared_events_add(struct facts *facts, event_rows *rows) {
    for (const struct event_source *source = facts->config->event_sources; source; source = source->next) {
        if (source->log)
            add_from_log(facts, source, rows);
        else if (source->metric)
            add_from_metric(facts, source, rows);
        else
            add_from_records(facts, source, rows);
    }
}
