#include <math.h>

#include "base/buffer.h"
#include "base/timestamp.h"
#include "formats/common/json_stream.h"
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
    struct buffer host_prefix; /* how gauges start, as in "consul.node-1."; empty if they hold no host name */
    struct buffer name;
    VEC(struct label) labels;
};

/* Any of a reply's keys may come first, and one long list may fill the head. */
static int go_metrics_bid(struct bytes head) {
    struct bytes key = json_stream_first_key(head);
    bool own_key = bytes_is(key, "Timestamp") || bytes_is(key, "Points");
    bool has_list = false;
    for (size_t i = 0; i < COUNT_OF(fields) && key.length; i++) {
        AUTO_FREE char *quoted = xasprintf("\"%s\"", fields[i].list);
        own_key |= bytes_is(key, fields[i].list);
        has_list = has_list || bytes_contains(head, quoted);
    }
    return own_key && has_list ? BID_CERTAIN : BID_NO;
}

/* The library's own gauge has a known name, so whatever stands between the service and that is the host. */
static void find_host(struct go_metrics_reader *reader, const cJSON *gauges) {
    static const char own[] = "runtime.num_goroutines";
    const cJSON *gauge = NULL;
    cJSON_ArrayForEach(gauge, gauges) {
        const char *name = json_text(gauge, "Name");
        if (!name || !bytes_ends_with(bytes_of(name), own))
            continue;
        struct bytes start = bytes_prefix(bytes_of(name), strlen(name) - strlen(own));
        struct bytes host = start;
        bytes_cut(&host, '.');
        buffer_set_length(&reader->host_prefix, 0);
        if (bytes_ends_with(host, "."))
            buffer_add(&reader->host_prefix, start);
    }
}

/* No field gives the window's length, but a Rate is the Sum over it. */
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
            vec_push(&reader->labels, (struct label){.key = pool_add_string(pool, bytes_of(label->string)),
                                                     .text = pool_add_string(pool, bytes_of(label->valuestring))});
    }
    return reader->labels.count ? pool_add_labels(pool, reader->labels.items, reader->labels.count) : 0;
}

static void add_field(struct go_metrics_reader *reader, const struct go_metrics_field *field, const cJSON *entry) {
    const char *written = json_text(entry, "Name");
    if (!written)
        return;
    struct bytes name = bytes_of(written);
    buffer_set_length(&reader->name, 0);
    if (reader->host_prefix.length && strstr(field->list, "Gauges") &&
        bytes_consume(&name, buffer_text(&reader->host_prefix)))
        buffer_add(&reader->name, bytes_prefix(bytes_of(written), strcspn(written, ".") + 1));
    buffer_add(&reader->name, name);
    buffer_add_text(&reader->name, field->suffix);
    struct metric metric = {buffer_bytes(&reader->name), read_labels(reader, entry), field->type,
                            field->type == SERIES_WINDOW ? reader->window : 0};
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
    struct json_stream values = {.in = in};
    json_stream_each(&values, add_window, &reader);
    buffer_free(&reader.host_prefix);
    buffer_free(&reader.name);
    vec_free(&reader.labels);
    return metrics_finish(sink, json_stream_error(&values));
}

const struct format go_metrics_format = {
    .name = "go-metrics JSON",
    .bid = go_metrics_bid,
    .read = go_metrics_read,
    .shapes = SHAPE_SERIES,
};
