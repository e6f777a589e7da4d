/* What happened to the target, and when. Crashes that logs report are in the table `crashes`. */
#include "facts/tables/events/events.h"

#include <math.h>

#include "base/timestamp.h"
#include "facts/tables/tables.h"

/* Returns 0 for loose logs and records, which have times but are not a capture. */
static int64_t capture_start(struct facts *facts) {
    const struct bundle_target *target = facts->target;
    if (target->address || target->is_from_cluster_dump || facts_number(facts, &capture_table, "span") > 0)
        return target->start;
    return 0;
}

/* The time of day, preceded by the date unless that is the date in the report's heading. */
static const char *format_time(struct facts *facts, int64_t time) {
    if (!time)
        return NULL;
    struct timestamp_text clock = timestamp_format(time, TIMESTAMP_CLOCK);
    if (time / (24 * HOUR) == facts->target->start / (24 * HOUR))
        return arena_copy(facts->arena, bytes_of(clock.text));
    int date_length = (int)strlen("2026-03-01");
    return arena_printf(facts->arena, "%.*s %s", date_length, timestamp_format(time, TIMESTAMP_RFC3339).text,
                        clock.text);
}

static const char *describe_time(struct facts *facts, const struct event_row *row) {
    if (!row->time)
        return "at an unknown time";
    if (row->already)
        return arena_printf(facts->arena, "before %s UTC", row->time);
    if (row->not_before && row->not_before / SECOND != row->start / SECOND)
        return arena_printf(facts->arena, "between %s and %s UTC", format_time(facts, row->not_before), row->time);
    if (row->approximate)
        return arena_printf(facts->arena, "at about %s UTC", row->time);
    return arena_printf(facts->arena, "at %s UTC", row->time);
}

static void complete_row(struct facts *facts, struct event_row *row, int64_t capture) {
    row->target = facts->target->name;
    row->time = format_time(facts, row->start);
    row->end_time = format_time(facts, row->end);
    row->at = describe_time(facts, row);
    row->duration = NAN;
    if (row->start && row->end)
        row->duration = timestamp_seconds(row->end) - timestamp_seconds(row->start);
    int64_t latest = MAX(row->start, row->end);
    row->age = NAN;
    if (capture && latest)
        row->age = fmax(0, timestamp_seconds(capture) - timestamp_seconds(latest));
    if (!row->signature)
        row->signature = arena_printf(facts->arena, "%s %s", row->kind, row->reason ? row->reason : "");
}

static int by_start(const void *left, const void *right) {
    const struct event_row *a = left;
    const struct event_row *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    int order = strcmp(a->signature, b->signature);
    if (order != 0)
        return order;
    return strcmp(a->subject ? a->subject : "", b->subject ? b->subject : "");
}

static struct rows make_events(struct facts *facts) {
    AUTO_FREE event_rows rows = {0};
    process_events_add(facts, &rows);
    pod_events_add(facts, &rows);
    declared_events_add(facts, &rows);
    int64_t capture = capture_start(facts);
    vec_each(row, &rows)
        complete_row(facts, row, capture);
    vec_sort(&rows, by_start);
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column columns[] = {
    COLUMN(event_row, kind, TYPE_TEXT, "what happened; rules/events.yaml lists the kinds"),
    COLUMN(event_row, target, TYPE_TEXT, "the target's name"),
    COLUMN(event_row, time, TYPE_TEXT, "when it began or was first seen, in UTC"),
    COLUMN(event_row, at, TYPE_TEXT, "the same for a sentence: at a time, before it, or between two"),
    COLUMN(event_row, end_time, TYPE_TEXT, "when it ended or last happened, in UTC"),
    COLUMN(event_row, duration, TYPE_DURATION, "the time between the two"),
    COLUMN(event_row, age, TYPE_DURATION, "how long before the capture it ended; 0 if during it"),
    COLUMN(event_row, ongoing, TYPE_BOOLEAN, "whether the target had not recovered when it was last seen"),
    COLUMN(event_row, count, TYPE_NUMBER, "how many times it happened; a container's restarts; failed requests"),
    COLUMN(event_row, subject, TYPE_TEXT, "the program, pod or member that it is about"),
    COLUMN(event_row, reason, TYPE_TEXT, "its cause in a word, such as SIGSEGV or OOMKilled"),
    COLUMN(event_row, message, TYPE_TEXT, "what the source says of it"),
    COLUMN(event_row, status, TYPE_NUMBER, "the exit status"),
    COLUMN(event_row, requested, TYPE_BOOLEAN,
           "whether the collector had passed a Ctrl-C or SIGTERM on to the command"),
    COLUMN(event_row, oom_ruled_out, TYPE_BOOLEAN, "whether its cgroup shows that an exit was no OOM kill"),
    COLUMN(event_row, state, TYPE_TEXT, "a container's state now, such as running or CrashLoopBackOff"),
    COLUMN(event_row, memory_limit, TYPE_TEXT, "a container's memory limit, as its pod states it"),
    COLUMN(event_row, cores, TYPE_NUMBER, "the cores that the process used meanwhile"),
    COLUMN(event_row, waiting, TYPE_NUMBER, "how many of its threads waited for a core meanwhile, on average"),
    COLUMN(event_row, signature, TYPE_TEXT, "what tells it from other faults, on any host and at any time"),
    COLUMN(event_row, file, TYPE_TEXT, "the file that shows it"),
    {0},
};

const struct fact_table events_table = {
    .schema = {"events", "exits, restarts, outages, OOM kills and elections, oldest first", sizeof(struct event_row),
               columns},
    .make = make_events,
};
