#include "facts/glossary.h"

struct glossary_entry {
    const char *name;
    const struct metric_source *sources;
    struct glossary_entry *next;
};

static struct glossary_entry *find_entry(const struct glossary *glossary, const char *name) {
    struct glossary_entry *entry = glossary->entries;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

const struct metric_source *glossary_find(const struct glossary *glossary, const char *name) {
    const struct glossary_entry *entry = find_entry(glossary, name);
    return entry ? entry->sources : NULL;
}

static struct error *read_switch(const struct node *map, const char *key, bool *value) {
    const struct node *node = document_get(map, key);
    return node ? document_boolean(node, value) : NULL;
}

static struct error *read_source(const struct node *node, struct metric_source *source) {
    source->scale = 1;
    if (node->type == NODE_SCALAR) {
        source->name = node->text;
        return NULL;
    }
    struct error *err =
        document_check_keys(node, (const char *const[]){"name", "record", "path", "scale", "counter", "sparse", NULL});
    if (err || (err = read_switch(node, "counter", &source->counter)) ||
        (err = read_switch(node, "sparse", &source->sparse)))
        return err;
    source->name = document_text(node, "name");
    source->record = document_text(node, "record");
    source->path = document_text(node, "path");
    const struct node *scale = document_get(node, "scale");
    if (scale && !bytes_to_double(bytes_of(scale->text), &source->scale))
        return document_error(scale, "expected a number");
    return source->name || (source->record && source->path)
               ? NULL
               : document_error(node, "give a name, or a record and a path");
}

struct error *glossary_add_metrics(struct glossary *glossary, struct arena *arena, const struct node *metrics) {
    struct error *err = document_expect(metrics, NODE_MAP);
    for (size_t i = 0; !err && i < metrics->count; i++) {
        struct glossary_entry *entry = find_entry(glossary, metrics->keys[i]->text);
        if (!entry) {
            entry = arena_one(arena, struct glossary_entry);
            *entry = (struct glossary_entry){.name = metrics->keys[i]->text, .next = glossary->entries};
            glossary->entries = entry;
        }
        for (size_t j = document_count(metrics->items[i]); !err && j-- > 0;) {
            struct metric_source *source = arena_one(arena, struct metric_source);
            err = read_source(document_item(metrics->items[i], j), source);
            source->next = entry->sources;
            entry->sources = source;
        }
    }
    return err;
}

static struct error *add_request_metric(struct glossary *glossary, struct arena *arena, const struct node *node) {
    struct request_metric *metric = arena_one(arena, struct request_metric);
    *metric = (struct request_metric){document_text(node, "seconds"), document_text(node, "count"),
                                      document_get(node, "labels"), glossary->request_metrics};
    glossary->request_metrics = metric;
    struct error *err = document_check_keys(node, (const char *const[]){"seconds", "count", "labels", NULL});
    return err || (metric->seconds && metric->count && metric->labels)
               ? err
               : document_error(node, "give seconds, count and labels");
}

static struct error *add_request_record(struct glossary *glossary, struct arena *arena, const struct node *node) {
    struct request_record *record = arena_one(arena, struct request_record);
    *record = (struct request_record){document_text(node, "record"), document_text(node, "list"),
                                      document_text(node, "method"), document_text(node, "url"),
                                      document_text(node, "client"), glossary->request_records};
    glossary->request_records = record;
    struct error *err =
        document_check_keys(node, (const char *const[]){"record", "list", "method", "url", "client", NULL});
    return err || (record->record && record->list && record->url) ? err
                                                                  : document_error(node, "give record, list and url");
}

/* `pattern` may be NULL. */
static struct error *compile_pattern(struct arena *arena, const struct node *pattern, struct regex **regex) {
    if (!pattern)
        return NULL;
    struct error *err = document_expect(pattern, NODE_SCALAR);
    if (err)
        return err;
    AUTO(error) faulty = regex_compile_in(arena, pattern->text, regex);
    return faulty ? document_error(pattern, "%s", error_message(faulty)) : NULL;
}

struct error *glossary_add_requests(struct glossary *glossary, struct arena *arena, const struct node *requests) {
    static const char *const keys[] = {"own", "status_labels", "failed", "metrics", "in_flight", NULL};
    struct error *err = document_check_keys(requests, keys);
    if (!err)
        err = compile_pattern(arena, document_get(requests, "own"), &glossary->own_requests);
    if (!err)
        err = compile_pattern(arena, document_get(requests, "failed"), &glossary->failed_status);
    if (document_get(requests, "status_labels"))
        glossary->status_labels = document_get(requests, "status_labels");
    const struct node *metrics = document_get(requests, "metrics");
    for (size_t i = document_count(metrics); !err && i-- > 0;)
        err = add_request_metric(glossary, arena, document_item(metrics, i));
    const struct node *records = document_get(requests, "in_flight");
    for (size_t i = document_count(records); !err && i-- > 0;)
        err = add_request_record(glossary, arena, document_item(records, i));
    return err;
}
