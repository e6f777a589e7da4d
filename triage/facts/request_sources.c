#include "facts/request_sources.h"

static struct error *add_metric(struct request_sources *sources, struct arena *arena, const struct yaml_node *node) {
    struct error *err = yaml_check_keys(node, (const char *const[]){"seconds", "count", "labels", NULL});
    if (err)
        return err;
    struct request_metric *metric = arena_one(arena, struct request_metric);
    *metric = (struct request_metric){
        .seconds = yaml_text(node, "seconds"),
        .count = yaml_text(node, "count"),
        .labels = yaml_get(node, "labels"),
        .next = sources->metrics,
    };
    if (!metric->seconds || !metric->count || !metric->labels)
        return yaml_error(node, "give seconds, count and labels");
    sources->metrics = metric;
    return NULL;
}

static struct error *add_record(struct request_sources *sources, struct arena *arena, const struct yaml_node *node) {
    struct error *err = yaml_check_keys(node, (const char *const[]){"record", "list", "method", "url", "client", NULL});
    if (err)
        return err;
    struct request_record *record = arena_one(arena, struct request_record);
    *record = (struct request_record){
        .record = yaml_text(node, "record"),
        .list = yaml_text(node, "list"),
        .method = yaml_text(node, "method"),
        .url = yaml_text(node, "url"),
        .client = yaml_text(node, "client"),
        .next = sources->records,
    };
    if (!record->record || !record->list || !record->url)
        return yaml_error(node, "give record, list and url");
    sources->records = record;
    return NULL;
}

/* `pattern` may be NULL. */
static struct error *compile_pattern(struct arena *arena, const struct yaml_node *pattern, struct regex **regex) {
    if (!pattern)
        return NULL;
    struct error *err = yaml_expect(pattern, YAML_SCALAR);
    if (err)
        return err;
    AUTO(error) invalid = regex_compile_in(arena, pattern->text, regex);
    if (invalid)
        return yaml_error(pattern, "%s", error_message(invalid));
    return NULL;
}

struct error *request_sources_add(struct request_sources *sources, struct arena *arena,
                                  const struct yaml_node *requests) {
    static const char *const keys[] = {"own", "status_labels", "failed", "metrics", "in_flight", NULL};
    struct error *err = yaml_check_keys(requests, keys);
    if (!err)
        err = compile_pattern(arena, yaml_get(requests, "own"), &sources->capture_urls);
    if (!err)
        err = compile_pattern(arena, yaml_get(requests, "failed"), &sources->failed_status);
    if (yaml_get(requests, "status_labels"))
        sources->status_labels = yaml_get(requests, "status_labels");
    const struct yaml_node *metrics = yaml_get(requests, "metrics");
    for (size_t i = yaml_count(metrics); !err && i-- > 0;)
        err = add_metric(sources, arena, yaml_item(metrics, i));
    const struct yaml_node *records = yaml_get(requests, "in_flight");
    for (size_t i = yaml_count(records); !err && i-- > 0;)
        err = add_record(sources, arena, yaml_item(records, i));
    return err;
}
