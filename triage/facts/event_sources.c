#include "facts/event_sources.h"

static bool is_exactly_one(const char *a, const char *b, const char *c) {
    return (a && !b && !c) || (!a && b && !c) || (!a && !b && c);
}

static struct error *read_source(struct arena *arena, const struct yaml_node *node, struct event_source *source) {
    static const char *const keys[] = {"kind", "log", "metric", "record", "list", "where", "subject", NULL};
    struct error *err = yaml_check_keys(node, keys);
    if (err)
        return err;
    source->kind = yaml_text(node, "kind");
    source->metric = yaml_text(node, "metric");
    source->record = yaml_text(node, "record");
    source->list = yaml_text(node, "list");
    source->where = yaml_text(node, "where");
    source->subject = yaml_text(node, "subject");
    const char *log = yaml_text(node, "log");
    if (!source->kind || !is_exactly_one(log, source->metric, source->record))
        return yaml_error(node, "give a kind, and one of log, metric and record");
    if (source->record && (!source->subject || !source->list != !source->where))
        return yaml_error(node, "with a record, give list, where and subject, or only subject");
    if (!log)
        return NULL;
    AUTO(error) invalid = regex_compile_in(arena, log, &source->log);
    if (invalid)
        return yaml_error(yaml_get(node, "log"), "%s", error_message(invalid));
    return NULL;
}

struct error *event_sources_add(const struct event_source **sources, struct arena *arena,
                                const struct yaml_node *list) {
    for (size_t i = yaml_count(list); i-- > 0;) {
        struct event_source *source = arena_one(arena, struct event_source);
        struct error *err = read_source(arena, yaml_item(list, i), source);
        if (err)
            return err;
        source->next = *sources;
        *sources = source;
    }
    return NULL;
}
