/* A case's metrics, log lines and records. */
#include <math.h>

#include "base/fixed_limits.h"
#include "engine/testing/fixture.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_parser.h"
#include "formats/text/text_read.h"
#include "parse/regex.h"

/* Reads `name{key="value", …}`. NULL if the key is not of that form. */
static struct series *find_series(const struct rule_fixture *sketch, const struct yaml_node *key) {
    AUTO(regex) label = regex_must_compile("\\G\\s*([\\w.-]+)\\s*=\\s*\"([^\"]*)\"\\s*(?:,\\s*}?|})");
    AUTO_VEC(struct label) labels = {0};
    struct bytes rest = bytes_of(key->text);
    struct bytes name = bytes_trim(bytes_cut(&rest, '{'));
    for (size_t at = 0; at < rest.length; at += regex_group(label, 0).length) {
        if (!regex_search(label, rest, at))
            return NULL;
        vec_push(&labels, (struct label){.key = pool_add_string(sketch->pool, regex_group(label, 1)),
                                         .text = pool_add_string(sketch->pool, regex_group(label, 2))});
    }
    return series_set_get(&sketch->evidence->series, pool_add_string(sketch->pool, name),
                          labels.count ? pool_add_labels(sketch->pool, labels.items, labels.count) : 0);
}

static enum series_type type_by_name(const char *name) {
    static const char *const endings[] = {"_total", "_count", "_sum", "_bucket"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (bytes_ends_with(bytes_of(name), endings[i]))
            return SERIES_COUNTER;
    return SERIES_GAUGE;
}

static struct error *fill_series(const struct rule_fixture *sketch, const struct yaml_node *values,
                                 struct series *series) {
    static const char *const types[] = {
        [SERIES_GAUGE] = "gauge", [SERIES_COUNTER] = "counter", [SERIES_WINDOW] = "window", NULL};
    struct error *err = values->type == YAML_MAP ? yaml_check_keys(values, types) : NULL;
    series->type = type_by_name(pool_string(sketch->pool, series->name));
    for (size_t type = 0; types[type]; type++)
        series->type = yaml_get(values, types[type]) ? (enum series_type)type : series->type;
    values = values->type == YAML_MAP && values->count == 1 ? values->items[0] : values;
    series->file = "metrics";
    series->window = series->type == SERIES_WINDOW ? sketch->interval : 0;
    for (size_t at = 0; !err && at < sketch->snapshots; at++) {
        struct point point = {.time = fixture_time(sketch, at)};
        if (!(err = fixture_read_amount(sketch, values, at, TYPE_MEASURE, &point.value)) && !isnan(point.value))
            vec_push(&series->points, point);
    }
    return err;
}

struct error *fixture_add_metrics(const struct rule_fixture *sketch, const struct yaml_node *metrics) {
    struct error *err = metrics ? yaml_expect(metrics, YAML_MAP) : NULL;
    for (size_t i = 0; metrics && !err && i < metrics->count; i++) {
        struct series *series = find_series(sketch, metrics->keys[i]);
        err = series ? fill_series(sketch, metrics->items[i], series)
                     : yaml_error(metrics->keys[i], "a series is written as name{key=\"value\", key=\"value\"}");
    }
    return err;
}

static void add_events(const struct rule_fixture *sketch, struct bytes text, size_t repeat) {
    AUTO(stream) in = stream_from_bytes(text);
    struct evidence found = {0};
    struct sink sink = {.pool = sketch->pool, .file = "logs", .evidence = &found, .skipped_shapes = SHAPE_LOG};
    error_free(text_read(in, &sink, &(struct text_counts){0})); /* a case may quote a part of a stack */
    vec_each(event, &found.events) {
        event->count *= repeat;
        event->time = sketch->start;
        event->last_time = repeat > 1 ? fixture_time(sketch, sketch->snapshots - 1) : sketch->start;
        vec_push(&sketch->evidence->events, *event);
    }
    evidence_free(&found);
}

/* A line's own time is from another day, so its repeats are spread from the first snapshot to the last. */
static struct error *add_lines(const struct rule_fixture *sketch, const struct yaml_node *lines, size_t repeat,
                               struct log_parser *parser) {
    int64_t step = (fixture_time(sketch, sketch->snapshots - 1) - sketch->start) / (int64_t)MAX(repeat - 1, 1);
    for (struct bytes rest = bytes_of(lines->text); rest.length;) {
        struct log_line line;
        log_parser_line(parser, bytes_cut(&rest, '\n'), &line);
        log_fields_find_request(&line);
        if (log_line_count(&sketch->evidence->log) + repeat * (1 + line.raw.length / 1024) > MAX_CASE_LINES)
            return yaml_error(lines, "this is past the limit of %d log lines in a case", MAX_CASE_LINES);
        for (size_t i = 0; i < repeat && (line.message.length || line.level); i++) {
            line.time = sketch->start + (int64_t)i * step;
            log_add(&sketch->evidence->log, sketch->pool, "logs", &line);
        }
    }
    add_events(sketch, bytes_of(lines->text), repeat);
    return yaml_expect(lines, YAML_SCALAR);
}

struct error *fixture_add_logs(const struct rule_fixture *sketch, const struct yaml_node *logs) {
    struct log_parser parser = {.file_mtime = sketch->start};
    struct error *err = NULL;
    for (size_t i = 0; !err && i < yaml_count(logs); i++) {
        const struct yaml_node *item = yaml_item(logs, i);
        const struct yaml_node *lines = yaml_get(item, "line");
        size_t repeat = 1;
        if (!lines || (!(err = yaml_check_keys(item, (const char *const[]){"line", "repeat", NULL})) &&
                       !(err = fixture_read_count(yaml_get(item, "repeat"), MAX_CASE_LINES, &repeat))))
            err = add_lines(sketch, lines ? lines : item, repeat, &parser);
    }
    log_parser_free(&parser);
    return err;
}

static cJSON *scalar_at(const struct rule_fixture *sketch, const struct yaml_node *node, size_t snapshot) {
    double number = 0;
    enum value_kind type = TYPE_NUMBER;
    if (node->quoted)
        return cJSON_CreateString(node->text);
    if (strcmp(node->text, "true") == 0 || strcmp(node->text, "false") == 0)
        return cJSON_CreateBool(node->text[0] == 't');
    if (strcmp(node->text, "null") == 0)
        return cJSON_CreateNull();
    return fixture_parse_amount(sketch, node->text, snapshot, &number, &type) ? cJSON_CreateNumber(number)
                                                                              : cJSON_CreateString(node->text);
}

/* The document as it stands at a snapshot. `json` is the caller's to free, with an error too. */
static struct error *json_at_snapshot(const struct rule_fixture *sketch, const struct yaml_node *node, size_t snapshot,
                                      cJSON **json) {
    const struct yaml_node *each = node->count == 1 ? yaml_get(node, "each") : NULL;
    struct error *err = each ? fixture_snapshot_item(sketch, each, snapshot, &node) : NULL;
    *json = alloc_check(node->type == YAML_SCALAR ? scalar_at(sketch, node, snapshot)
                        : node->type == YAML_LIST ? cJSON_CreateArray()
                                                  : cJSON_CreateObject());
    for (size_t i = 0; !err && i < node->count; i++) {
        cJSON *child = NULL;
        err = json_at_snapshot(sketch, node->items[i], snapshot, &child);
        if (node->type == YAML_MAP)
            cJSON_AddItemToObject(*json, node->keys[i]->text, child);
        else
            cJSON_AddItemToArray(*json, child);
    }
    return err;
}

struct error *fixture_add_records(const struct rule_fixture *sketch, const struct yaml_node *records) {
    struct error *err = records ? yaml_expect(records, YAML_MAP) : NULL;
    for (size_t i = 0; records && !err && i < records->count; i++) {
        const char *name = arena_copy(pool_arena(sketch->pool), bytes_of(records->keys[i]->text));
        for (size_t at = 0; !err && at < sketch->snapshots; at++) {
            struct record record = {name, name, fixture_time(sketch, at), NULL};
            err = json_at_snapshot(sketch, records->items[i], at, &record.document);
            vec_push(&sketch->evidence->records, record);
        }
    }
    return err;
}
