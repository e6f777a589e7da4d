/* A test case's metrics, log lines and records. */
#include <math.h>

#include "base/fixed_limits.h"
#include "engine/testing/fixture_evidence.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_parser.h"
#include "formats/text/text_read.h"
#include "parse/regex.h"

/* Finds or adds the series that is written as `name{key="value", …}`. Returns NULL for any other form. */
static struct series *find_series(const struct rule_fixture *fixture, const struct yaml_node *key) {
    AUTO(regex) label = regex_must_compile("\\G\\s*([\\w.-]+)\\s*=\\s*\"([^\"]*)\"\\s*(?:,\\s*}?|})");
    AUTO_VEC(struct label) labels = {0};
    struct bytes rest = bytes_of(key->text);
    struct bytes name = bytes_trim(bytes_cut(&rest, '{'));
    for (size_t at = 0; at < rest.length; at += regex_group(label, 0).length) {
        if (!regex_search(label, rest, at))
            return NULL;
        vec_push(&labels, (struct label){.key = pool_add_string(fixture->pool, regex_group(label, 1)),
                                         .text = pool_add_string(fixture->pool, regex_group(label, 2))});
    }
    return series_set_get(&fixture->evidence->series, pool_add_string(fixture->pool, name),
                          labels.count ? pool_add_labels(fixture->pool, labels.items, labels.count) : 0);
}

static enum series_type type_by_name(const char *name) {
    static const char *const endings[] = {"_total", "_count", "_sum", "_bucket"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (bytes_ends_with(bytes_of(name), endings[i]))
            return SERIES_COUNTER;
    return SERIES_GAUGE;
}

static struct error *fill_series(const struct rule_fixture *fixture, const struct yaml_node *values,
                                 struct series *series) {
    static const char *const types[] = {
        [SERIES_GAUGE] = "gauge", [SERIES_COUNTER] = "counter", [SERIES_WINDOW] = "window", NULL};
    series->type = type_by_name(pool_string(fixture->pool, series->name));
    if (values->type == YAML_MAP) {
        struct error *err = yaml_check_keys(values, types);
        if (err)
            return err;
        for (size_t type = 0; types[type]; type++)
            if (yaml_get(values, types[type]))
                series->type = (enum series_type)type;
        if (values->count == 1)
            values = values->items[0];
    }
    series->file = "metrics";
    if (series->type == SERIES_WINDOW)
        series->window = fixture->interval;
    for (size_t snapshot = 0; snapshot < fixture->snapshots; snapshot++) {
        struct point point = {.time = fixture_time(fixture, snapshot)};
        struct error *err = fixture_read_amount(fixture, values, snapshot, TYPE_MEASURE, &point.value);
        if (err)
            return err;
        if (!isnan(point.value))
            vec_push(&series->points, point);
    }
    return NULL;
}

struct error *fixture_add_metrics(const struct rule_fixture *fixture, const struct yaml_node *metrics) {
    if (!metrics)
        return NULL;
    struct error *err = yaml_expect(metrics, YAML_MAP);
    for (size_t i = 0; !err && i < metrics->count; i++) {
        struct series *series = find_series(fixture, metrics->keys[i]);
        if (!series)
            return yaml_error(metrics->keys[i], "a series is written as name{key=\"value\", key=\"value\"}");
        err = fill_series(fixture, metrics->items[i], series);
    }
    return err;
}

static void add_events(const struct rule_fixture *fixture, struct bytes text, size_t repeat) {
    AUTO(stream) in = stream_from_bytes(text);
    struct evidence found = {0};
    struct sink sink = {.pool = fixture->pool, .file = "logs", .evidence = &found, .skipped_shapes = SHAPE_LOG};
    error_free(text_read(in, &sink, &(struct text_counts){0})); /* a case may quote a part of a stack */
    vec_each(event, &found.events) {
        event->count *= repeat;
        event->time = fixture->start;
        event->last_time = repeat > 1 ? fixture_time(fixture, fixture->snapshots - 1) : fixture->start;
        vec_push(&fixture->evidence->events, *event);
    }
    evidence_free(&found);
}

/* A line's own timestamp is ignored. Its repeats are spread evenly from the first snapshot to the last. */
static struct error *add_lines(const struct rule_fixture *fixture, const struct yaml_node *lines, size_t repeat,
                               struct log_parser *parser) {
    int64_t step = (fixture_time(fixture, fixture->snapshots - 1) - fixture->start) / (int64_t)MAX(repeat - 1, 1);
    for (struct bytes rest = bytes_of(lines->text); rest.length;) {
        struct log_line line;
        log_parser_line(parser, bytes_cut(&rest, '\n'), &line);
        log_fields_find_request(&line);
        if (log_line_count(&fixture->evidence->log) + repeat * (1 + line.raw.length / 1024) > MAX_CASE_LINES)
            return yaml_error(lines, "this is past the limit of %d log lines in a case", MAX_CASE_LINES);
        for (size_t i = 0; i < repeat && (line.message.length || line.level); i++) {
            line.time = fixture->start + (int64_t)i * step;
            log_add(&fixture->evidence->log, fixture->pool, "logs", &line);
        }
    }
    add_events(fixture, bytes_of(lines->text), repeat);
    return yaml_expect(lines, YAML_SCALAR);
}

/* An item is either the lines themselves, or a map with `line` and `repeat`. */
static struct error *add_log_item(const struct rule_fixture *fixture, const struct yaml_node *item,
                                  struct log_parser *parser) {
    const struct yaml_node *lines = yaml_get(item, "line");
    if (!lines)
        return add_lines(fixture, item, 1, parser);
    size_t repeat = 1;
    struct error *err = yaml_check_keys(item, (const char *const[]){"line", "repeat", NULL});
    if (!err)
        err = fixture_read_count(yaml_get(item, "repeat"), MAX_CASE_LINES, &repeat);
    if (!err)
        err = add_lines(fixture, lines, repeat, parser);
    return err;
}

struct error *fixture_add_logs(const struct rule_fixture *fixture, const struct yaml_node *logs) {
    struct log_parser parser = {.file_mtime = fixture->start};
    struct error *err = NULL;
    for (size_t i = 0; !err && i < yaml_count(logs); i++)
        err = add_log_item(fixture, yaml_item(logs, i), &parser);
    log_parser_free(&parser);
    return err;
}

static cJSON *scalar_at(const struct rule_fixture *fixture, const struct yaml_node *node, size_t snapshot) {
    double number = 0;
    enum value_kind type = TYPE_NUMBER;
    if (node->quoted)
        return cJSON_CreateString(node->text);
    if (strcmp(node->text, "true") == 0 || strcmp(node->text, "false") == 0)
        return cJSON_CreateBool(node->text[0] == 't');
    if (strcmp(node->text, "null") == 0)
        return cJSON_CreateNull();
    if (fixture_parse_amount(fixture, node->text, snapshot, &number, &type))
        return cJSON_CreateNumber(number);
    return cJSON_CreateString(node->text);
}

/* The document at one snapshot. The caller frees `json`, even after an error. */
static struct error *json_at_snapshot(const struct rule_fixture *fixture, const struct yaml_node *node, size_t snapshot,
                                      cJSON **json) {
    struct error *err = NULL;
    const struct yaml_node *each = yaml_get(node, "each");
    if (each && node->count == 1)
        err = fixture_snapshot_item(fixture, each, snapshot, &node);
    if (node->type == YAML_SCALAR)
        *json = alloc_check(scalar_at(fixture, node, snapshot));
    else if (node->type == YAML_LIST)
        *json = alloc_check(cJSON_CreateArray());
    else
        *json = alloc_check(cJSON_CreateObject());
    for (size_t i = 0; !err && i < node->count; i++) {
        cJSON *child = NULL;
        err = json_at_snapshot(fixture, node->items[i], snapshot, &child);
        if (node->type == YAML_MAP)
            cJSON_AddItemToObject(*json, node->keys[i]->text, child);
        else
            cJSON_AddItemToArray(*json, child);
    }
    return err;
}

struct error *fixture_add_records(const struct rule_fixture *fixture, const struct yaml_node *records) {
    if (!records)
        return NULL;
    struct error *err = yaml_expect(records, YAML_MAP);
    for (size_t i = 0; !err && i < records->count; i++) {
        const char *name = arena_copy(pool_arena(fixture->pool), bytes_of(records->keys[i]->text));
        for (size_t at = 0; !err && at < fixture->snapshots; at++) {
            struct record record = {name, name, fixture_time(fixture, at), NULL};
            err = json_at_snapshot(fixture, records->items[i], at, &record.document);
            vec_push(&fixture->evidence->records, record);
        }
    }
    return err;
}
