/* The `timeline` view: the events and crashes of several targets, by time. The report's overview uses it too. */
#pragma once

#include "facts/facts.h"
#include "views/display.h"

struct timeline_entry {
    int64_t time, end; /* 0 if unknown */
    const char *target, *kind;
    const char *text; /* the kind and the details */
};

typedef VEC(struct timeline_entry) timeline_entries;

/* Adds one target's entries. Their texts live in the facts' arena. */
void timeline_add(timeline_entries *entries, struct facts *facts);

/* Sorts oldest first. Entries without a time come before all others. */
void timeline_sort(timeline_entries *entries);

/* Adds the keys of an event in docs/report.schema.json. */
void timeline_add_json(cJSON *object, const struct timeline_entry *entry);

/* If the display has a limit, the newest entries are shown. */
void timeline_print(const struct display *display, const timeline_entries *entries, bool with_targets);
