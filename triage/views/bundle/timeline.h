/* The events and crashes of several targets, in one list by time. */
#pragma once

#include "facts/facts.h"
#include "views/display.h"

struct timeline_entry {
    int64_t time, end; /* 0: unknown */
    const char *target, *kind;
    const char *text; /* the kind, and what is known beside the time */
};

typedef VEC(struct timeline_entry) timeline_entries;

/* Adds one target's entries. Their texts live in the facts' arena. */
void timeline_add(timeline_entries *entries, struct facts *facts);

/* Oldest first, after those with no time. */
void timeline_sort(timeline_entries *entries);

/* The keys of an event in docs/report.schema.json. */
void timeline_add_json(cJSON *object, const struct timeline_entry *entry);

/* Past the display's limit, the oldest are left out. */
void timeline_print(const struct display *display, const timeline_entries *entries, bool with_targets);
