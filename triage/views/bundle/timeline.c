#include "views/bundle/timeline.h"

#include "base/timestamp.h"
#include "base/units.h"
#include "facts/tables/events/events.h"
#include "facts/tables/tables.h"
#include "views/text/table.h"

static void add_detail(struct buffer *out, const char *separator, const char *detail) {
    if (detail && *detail)
        buffer_printf(out, "%s%s", separator, detail);
}

static const char *describe_event(struct arena *arena, const struct event_row *row) {
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, row->kind);
    add_detail(&text, " ", row->subject);
    add_detail(&text, ", ", row->reason);
    if (row->status >= 0)
        buffer_printf(&text, ", status %.0f", row->status);
    if (row->count > 1)
        buffer_printf(&text, ", %s times", units_number(row->count).text);
    if (row->duration >= 1)
        buffer_printf(&text, ", over %s", units_duration(row->duration).text);
    if (row->already)
        buffer_add_text(&text, ", began earlier");
    if (row->ongoing)
        buffer_add_text(&text, ", ongoing");
    add_detail(&text, ": ", row->message);
    return arena_copy(arena, buffer_bytes(&text));
}

static const char *describe_crash(struct arena *arena, const struct event *event) {
    AUTO_BUFFER text = {0};
    buffer_add_text(&text, event_kind_name(event->kind));
    if (event->count > 1)
        buffer_printf(&text, ", %s times", units_number((double)event->count).text);
    add_detail(&text, ": ", event->message);
    return arena_copy(arena, buffer_bytes(&text));
}

static int oldest_first(const void *left, const void *right) {
    const struct timeline_entry *a = left;
    const struct timeline_entry *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    int order = strcmp(a->target, b->target);
    if (order)
        return order;
    return strcmp(a->text, b->text);
}

void timeline_add(timeline_entries *entries, struct facts *facts) {
    const char *target = facts->target->name;
    const struct rows *rows = facts_rows(facts, &events_table.schema);
    size_t cpu_wait = SIZE_MAX; /* the index of the last "cpu-wait" entry */
    for (size_t i = 0; i < rows->count; i++) {
        const struct event_row *row = schema_row(rows, &events_table.schema, i);
        if (strcmp(row->kind, "cpu-wait") != 0) {
            const char *text = describe_event(facts->arena, row);
            vec_push(entries, (struct timeline_entry){row->start, row->end, target, row->kind, text});
            continue;
        }
        /* The table has a row for each interval between snapshots. Adjacent ones are merged into one entry. */
        if (cpu_wait == SIZE_MAX || entries->items[cpu_wait].end != row->start) {
            cpu_wait = entries->count;
            vec_push(entries, (struct timeline_entry){.time = row->start, .target = target, .kind = row->kind});
        }
        struct timeline_entry *entry = &entries->items[cpu_wait];
        entry->end = row->end;
        entry->text = arena_printf(facts->arena, "waited for a core longer than it ran, over %s",
                                   units_duration(timestamp_seconds(entry->end) - timestamp_seconds(entry->time)).text);
    }
    vec_each(event, &facts->evidence->events)
        vec_push(entries, (struct timeline_entry){event->time, event->last_time, target, event_kind_name(event->kind),
                                                  describe_crash(facts->arena, event)});
}

void timeline_sort(timeline_entries *entries) {
    vec_sort(entries, oldest_first);
}

void timeline_add_json(cJSON *object, const struct timeline_entry *entry) {
    display_add_time(object, "time", entry->time);
    display_add_time(object, "end", entry->end);
    json_add_text(object, "target", entry->target);
    json_add_text(object, "kind", entry->kind);
    json_add_text(object, "text", entry->text);
}

void timeline_print(const struct display *display, const timeline_entries *entries, bool with_targets) {
    static const struct table_column columns[] = {
        {.title = "time", .align_left = true},
        {.title = "target", .align_left = true},
        {.title = "event", .align_left = true, .shrinks = true},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    for (size_t i = entries->count - display_rows(display, entries->count); i < entries->count; i++) {
        const struct timeline_entry *entry = &entries->items[i];
        table_add(table, STYLE_PLAIN, entry->time ? timestamp_format(entry->time, TIMESTAMP_RFC3339).text : "unknown",
                  with_targets ? entry->target : "", entry->text);
    }
    table_print(table, display->terminal);
    display_omitted(display, entries->count, "events");
}
