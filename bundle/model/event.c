#include "model/event.h"

const char *event_kind_name(enum event_kind kind) {
    static const char *const names[EVENT_KIND_COUNT] = {
        [EVENT_PANIC] = "panic",
        [EVENT_RECOVERED_PANIC] = "recovered-panic",
        [EVENT_FATAL_ERROR] = "fatal-error",
        [EVENT_SIGNAL] = "signal",
        [EVENT_EXCEPTION] = "exception",
        [EVENT_SURVIVED_EXCEPTION] = "survived-exception",
        [EVENT_OUT_OF_MEMORY] = "out-of-memory",
        [EVENT_OOM_KILL] = "oom-kill",
        [EVENT_DATA_RACE] = "data-race",
        [EVENT_TEST_TIMEOUT] = "test-timeout",
    };
    return names[kind];
}

void event_merge(struct event *event, const struct event *other) {
    event->count += other->count;
    if (other->time && (!event->time || other->time < event->time))
        event->time = other->time;
    event->last_time = MAX(event->last_time, other->last_time);
    event->bytes = MAX(event->bytes, other->bytes);
}

static int compare_events(const void *left, const void *right) {
    const struct event *a = left;
    const struct event *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    int order = strverscmp(a->file ? a->file : "", b->file ? b->file : "");
    if (order)
        return order;
    order = strcmp(a->message, b->message);
    if (order)
        return order;
    return COMPARE(a->stack, b->stack);
}

void event_list_sort(event_list *events) {
    vec_sort(events, compare_events);
}
