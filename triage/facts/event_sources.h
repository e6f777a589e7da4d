/* Where each product reports events, such as a new leader or a failed member: `events` in the rule files.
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

/* Prepends the entries of `list` to `*sources`. `list` may be NULL, and is borrowed. */
struct error *event_sources_add(const struct event_source **sources, struct arena *arena, const struct yaml_node *list)
    MUST_USE;
