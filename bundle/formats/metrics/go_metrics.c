/* The JSON of HashiCorp's go-metrics. Each window has a "Timestamp", and lists of "Gauges", "Counters"
 * and "Samples". */
#include <math.h>

#include "base/buffer.h"
#include "base/timestamp.h"
#include "formats/common/json_stream.h"
#include "formats/common/label.h"
#include "formats/metrics/metrics.h"

#define DEFAULT_WINDOW (10 * SECOND)

/* Which of an entry's numbers become series. */
static const struct go_metrics_field {
    const char *list, *key, *suffix;
    enum series_type type;
} fields[] = {
    {"Gauges", "Value", "", SERIES_GAUGE},     {"PrecisionGauges", "Value", "", SERIES_GAUGE},
    {"Counters", "Sum", "", SERIES_WINDOW},    {"Samples", "Count", ".count", SERIES_WINDOW},
    {"Samples", "Sum", ".sum", SERIES_WINDOW}, {"Samples", "Mean", ".mean", SERIES_GAUGE},
    {"Samples", "Max", ".max", SERIES_GAUGE},
};

struct go_metrics_reader {
    struct sink *sink;
    int64_t time, window;
    struct buffer host_prefix; /* how gauge names start, as in "consul.node-1."; empty if they have no host name */
    struct buffer name;
    VEC(struct label) labels;
};

/* Any of a reply's keys may come first, and one long list may fill the head. */
static int go_metrics_bid(struct bytes head) {
    struct bytes key = json_stream_first_key(head);
    bool is_known_key = bytes_is(key, "Timestamp") || bytes_is(key, "Points");
    bool has_list = false;
    for (size_t i = 0; i < COUNT_OF(fields) && key.length; i++) {
        AUTO_FREE char *quoted = xasprintf("\"%s\"", fields[i].list);
        is_known_key = is_known_key || bytes_is(key, fields[i].list);
        has_list = has_list || bytes_contains(head, quoted);
    }
    return is_known_key && has_list ? BID_CERTAIN : BID_NO;
}

/* The library always reports runtime.num_goroutines, so the host is whatever comes between the service name
 * and that. */
static void find_host(struct go_metrics_reader *reader, const cJSON *gauges) {
    static const char known_gauge[] = "runtime.num_goroutines";
    const cJSON *gauge = NULL;
    cJSON_ArrayForEach(gauge, gauges) {
        const char *name = json_text(gauge, "Name");
        if (!name || !bytes_ends_with(bytes_of(name), known_gauge))
            continue;
        struct bytes start = bytes_prefix(bytes_of(name), strlen(name) - strlen(known_gauge));
        struct bytes host = start;
        bytes_cut(&host, '.');
        buffer_set_length(&reader->host_prefix, 0);
        if (bytes_ends_with(host, "."))
            buffer_add(&reader->host_prefix, start);
    }
}

/* No field gives the length of the window, but Rate is Sum divided by it. */
static void find_window(struct go_metrics_reader *reader, const cJSON *entries) {
    const cJSON *entry = NULL;
    cJSON_ArrayForEach(entry, entries) {
        double seconds = round(json_number(entry, "Sum") / json_number(entry, "Rate"));
        if (seconds >= 1 && seconds <= timestamp_seconds(HOUR)) {
            reader->window = (int64_t)seconds * SECOND;
            return;
        }
    }
}

static labels_id read_labels(struct go_metrics_reader *reader, const cJSON *entry) {
    struct pool *pool = reader->sink->pool;
    const cJSON *labels = json_at(entry, "Labels");
    const cJSON *label = NULL;
    reader->labels.count = 0;
    cJSON_ArrayForEach(label, labels) {
        if (label->string && cJSON_IsString(label) && *label->valuestring)
            vec_push(&reader->labels, label_with_text(pool, label->string, bytes_of(label->valuestring)));
    }
    return pool_add_labels(pool, reader->labels.items, reader->labels.count);
}

static void add_field(struct go_metrics_reader *reader, const struct go_metrics_field *field, const cJSON *entry) {
    const char *raw_name = json_text(entry, "Name");
    if (!raw_name)
        return;
    struct bytes name = bytes_of(raw_name);
    buffer_set_length(&reader->name, 0);
    if (reader->host_prefix.length && strstr(field->list, "Gauges") &&
        bytes_consume(&name, buffer_text(&reader->host_prefix)))
        buffer_add(&reader->name, bytes_prefix(bytes_of(raw_name), strcspn(raw_name, ".") + 1));
    buffer_add(&reader->name, name);
    buffer_add_text(&reader->name, field->suffix);
    struct metric metric = {
        .name = buffer_bytes(&reader->name), .labels = read_labels(reader, entry), .type = field->type};
    if (field->type == SERIES_WINDOW)
        metric.window = reader->window;
    metrics_add_point(reader->sink, metric, (struct point){reader->time, json_number(entry, field->key)});
}

static void add_window(void *context, const cJSON *window) {
    struct go_metrics_reader *reader = context;
    const char *timestamp = json_text(window, "Timestamp");
    if (!timestamp || !timestamp_parse(bytes_of(timestamp), &reader->time))
        reader->time = 0;
    find_host(reader, json_at(window, "Gauges"));
    find_window(reader, json_at(window, "Samples"));
    find_window(reader, json_at(window, "Counters"));
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const cJSON *entries = json_at(window, fields[i].list);
        const cJSON *entry = NULL;
        cJSON_ArrayForEach(entry, entries) {
            add_field(reader, &fields[i], entry);
        }
    }
}

static struct error *go_metrics_read(struct stream *in, struct sink *sink) {
    struct go_metrics_reader reader = {.sink = sink, .window = DEFAULT_WINDOW};
    struct json_stream json = {.in = in};
    json_stream_each(&json, add_window, &reader);
    buffer_free(&reader.host_prefix);
    buffer_free(&reader.name);
    vec_free(&reader.labels);
    return metrics_finish(sink, json_stream_error(&json));
}

const struct format go_metrics_format = {
    .name = "go-metrics JSON",
    .bid = go_metrics_bid,
    .read = go_metrics_read,
    .shapes = SHAPE_SERIES,
};
