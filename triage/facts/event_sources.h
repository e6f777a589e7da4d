/* Where products report that a leader changed or a member failed, as the `events` of rule files say.
 * rules/events.yaml describes the keys. */
#pragma once

#include "parse/regex.h"
#include "parse/yaml.h"

/* Exactly one of `log`, `metric` and `record` is set. */
struct event_source {
    const char *kind;
    struct regex *log;
    const char *metric;
    const char *record, *list, *where, *subject;
    const struct event_source *next;
};

/* Puts the entries of `list`, which may be NULL and is borrowed, before `*sources`. */
struct error *event_sources_add(const struct event_source **sources, struct arena *arena, const struct yaml_node *list)
    MUST_USE;
