#include "facts/metric_aliases.h"

struct metric_alias {
    const char *name;
    const struct metric_source *sources;
    struct metric_alias *next;
};

static struct metric_alias *find_entry(const struct metric_aliases *glossary, const char *name) {
    struct metric_alias *entry = glossary->entries;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

const struct metric_source *metric_aliases_find(const struct metric_aliases *glossary, const char *name) {
    const struct metric_alias *entry = find_entry(glossary, name);
    return entry ? entry->sources : NULL;
}

static struct error *read_switch(const struct yaml_node *map, const char *key, bool *value) {
    const struct yaml_node *node = yaml_get(map, key);
    return node ? yaml_boolean(node, value) : NULL;
}

static struct error *read_source(const struct yaml_node *node, struct metric_source *source) {
    source->scale = 1;
    if (node->type == YAML_SCALAR) {
        source->name = node->text;
        return NULL;
    }
    struct error *err =
        yaml_check_keys(node, (const char *const[]){"name", "record", "path", "scale", "counter", "sparse", NULL});
    if (err || (err = read_switch(node, "counter", &source->counter)) ||
        (err = read_switch(node, "sparse", &source->sparse)))
        return err;
    source->name = yaml_text(node, "name");
    source->record = yaml_text(node, "record");
    source->path = yaml_text(node, "path");
    const struct yaml_node *scale = yaml_get(node, "scale");
    if (scale && !bytes_to_double(bytes_of(scale->text), &source->scale))
        return yaml_error(scale, "expected a number");
    return source->name || (source->record && source->path) ? NULL
                                                            : yaml_error(node, "give a name, or a record and a path");
}

struct error *metric_aliases_add(struct metric_aliases *glossary, struct arena *arena,
                                 const struct yaml_node *metrics) {
    struct error *err = yaml_expect(metrics, YAML_MAP);
    for (size_t i = 0; !err && i < metrics->count; i++) {
        struct metric_alias *entry = find_entry(glossary, metrics->keys[i]->text);
        if (!entry) {
            entry = arena_one(arena, struct metric_alias);
            *entry = (struct metric_alias){.name = metrics->keys[i]->text, .next = glossary->entries};
            glossary->entries = entry;
        }
        for (size_t j = yaml_count(metrics->items[i]); !err && j-- > 0;) {
            struct metric_source *source = arena_one(arena, struct metric_source);
            err = read_source(yaml_item(metrics->items[i], j), source);
            source->next = entry->sources;
            entry->sources = source;
        }
    }
    return err;
}

static struct error *add_request_metric(struct metric_aliases *glossary, struct arena *arena,
                                        const struct yaml_node *node) {
    struct request_metric *metric = arena_one(arena, struct request_metric);
    *metric = (struct request_metric){yaml_text(node, "seconds"), yaml_text(node, "count"), yaml_get(node, "labels"),
                                      glossary->request_metrics};
    glossary->request_metrics = metric;
    struct error *err = yaml_check_keys(node, (const char *const[]){"seconds", "count", "labels", NULL});
    return err || (metric->seconds && metric->count && metric->labels)
               ? err
               : yaml_error(node, "give seconds, count and labels");
}

static struct error *add_request_record(struct metric_aliases *glossary, struct arena *arena,
                                        const struct yaml_node *node) {
    struct request_record *record = arena_one(arena, struct request_record);
    *record = (struct request_record){yaml_text(node, "record"), yaml_text(node, "list"),   yaml_text(node, "method"),
                                      yaml_text(node, "url"),    yaml_text(node, "client"), glossary->request_records};
    glossary->request_records = record;
    struct error *err = yaml_check_keys(node, (const char *const[]){"record", "list", "method", "url", "client", NULL});
    return err || (record->record && record->list && record->url) ? err : yaml_error(node, "give record, list and url");
}

/* `pattern` may be NULL. */
static struct error *compile_pattern(struct arena *arena, const struct yaml_node *pattern, struct regex **regex) {
    if (!pattern)
        return NULL;
    struct error *err = yaml_expect(pattern, YAML_SCALAR);
    if (err)
        return err;
    AUTO(error) faulty = regex_compile_in(arena, pattern->text, regex);
    return faulty ? yaml_error(pattern, "%s", error_message(faulty)) : NULL;
}

struct error *request_sources_add(struct metric_aliases *glossary, struct arena *arena,
                                  const struct yaml_node *requests) {
    static const char *const keys[] = {"own", "status_labels", "failed", "metrics", "in_flight", NULL};
    struct error *err = yaml_check_keys(requests, keys);
    if (!err)
        err = compile_pattern(arena, yaml_get(requests, "own"), &glossary->capture_urls);
    if (!err)
        err = compile_pattern(arena, yaml_get(requests, "failed"), &glossary->failed_status);
    if (yaml_get(requests, "status_labels"))
        glossary->status_labels = yaml_get(requests, "status_labels");
    const struct yaml_node *metrics = yaml_get(requests, "metrics");
    for (size_t i = yaml_count(metrics); !err && i-- > 0;)
        err = add_request_metric(glossary, arena, yaml_item(metrics, i));
    const struct yaml_node *records = yaml_get(requests, "in_flight");
    for (size_t i = yaml_count(records); !err && i-- > 0;)
        err = add_request_record(glossary, arena, yaml_item(records, i));
    return err;
}
