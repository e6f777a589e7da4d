/* A test case's `events`: what the collector saw happen to the target. */
#include "base/timestamp.h"
#include "base/units.h"
#include "engine/testing/fixture_evidence.h"

static const char *const kind_names[] = {
    [RUN_EVENT_ENDED] = "ended",
    [RUN_EVENT_SIGNAL] = "signal",
    [RUN_EVENT_EXIT_STATUS] = "exit-status",
    [RUN_EVENT_STOPPED] = "stopped",
    [RUN_EVENT_FROZEN] = "frozen",
    [RUN_EVENT_OOM_KILL] = "oom-kill",
    [RUN_EVENT_NO_ANSWER] = "no-answer",
    [RUN_EVENT_UNREACHABLE] = "unreachable",
    [RUN_EVENT_LATE_ANSWER] = "late-answer",
};

static struct error *read_kind(const struct yaml_node *entry, enum run_event_kind *kind) {
    const char *name = yaml_text(entry, "kind");
    for (size_t i = 0; name && i < COUNT_OF(kind_names); i++) {
        if (strcmp(name, kind_names[i]) == 0) {
            *kind = (enum run_event_kind)i;
            return NULL;
        }
    }
    return yaml_error(entry, "this needs a kind that docs/rules.md lists under `events`");
}

/* Does nothing if `node` is NULL. */
static struct error *read_time(const struct rule_fixture *fixture, const struct yaml_node *node, int64_t *time) {
    int64_t offset = 0;
    if (!node)
        return NULL;
    if (!units_parse_duration(bytes_of(node->text), &offset) || offset < 0 || offset > 24 * HOUR)
        return yaml_error(node, "expected a duration from 0s to 24h");
    *time = fixture->start + offset;
    return NULL;
}

struct error *fixture_add_events(const struct rule_fixture *fixture, const struct yaml_node *events,
                                 struct bundle_target *target) {
    static const char *const keys[] = {"kind", "at", "until", "number", "message", NULL};
    for (size_t i = 0; i < yaml_count(events); i++) {
        const struct yaml_node *entry = yaml_item(events, i);
        struct run_event event = {.time = fixture->start};
        size_t number = 0;
        struct error *err = yaml_check_keys(entry, keys);
        if (!err)
            err = read_kind(entry, &event.kind);
        if (!err)
            err = read_time(fixture, yaml_get(entry, "at"), &event.time);
        if (!err)
            err = read_time(fixture, yaml_get(entry, "until"), &event.end);
        if (!err)
            err = fixture_read_count(yaml_get(entry, "number"), UINT16_MAX, &number);
        if (err)
            return err;
        event.number = (int64_t)number;
        if (yaml_text(entry, "message"))
            event.message = arena_copy(pool_arena(fixture->pool), bytes_of(yaml_text(entry, "message")));
        vec_push(&target->run_events, event);
    }
    return NULL;
}
