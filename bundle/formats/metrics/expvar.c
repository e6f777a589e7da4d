/* Go's /debug/vars: one JSON object, with the runtime's statistics and whatever the program publishes. */
#include "base/buffer.h"
#include "formats/common/json_stream.h"
#include "formats/metrics/metrics.h"
#include "formats/record/json_record.h"

enum { MAX_NAME_LENGTH = 512 };

/* expvar has no types. These are the runtime's counters, and everything else is read as a gauge. */
static const char *const counters[] = {
    "memstats.TotalAlloc", "memstats.Lookups",     "memstats.Mallocs",      "memstats.Frees",
    "memstats.NumGC",      "memstats.NumForcedGC", "memstats.PauseTotalNs",
};

static int expvar_bid(struct bytes head) {
    bool has_go_layout = bytes_starts_with(head, "{\n\"") && bytes_contains(head, "\n\"cmdline\": [");
    bool has_memstats = bytes_contains(head, "\"memstats\":") && bytes_contains(head, "\"Alloc\":");
    if (json_stream_first_key(head).length && (has_go_layout || has_memstats))
        return BID_LIKELY;
    return BID_NO;
}

static enum series_type series_type_of(struct bytes name) {
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        if (bytes_is(name, counters[i]))
            return SERIES_COUNTER;
    return SERIES_GAUGE;
}

static void add_numbers(struct sink *sink, struct buffer *name, const cJSON *value) {
    size_t length = name->length;
    if (length > MAX_NAME_LENGTH)
        return;
    if (cJSON_IsNumber(value) && length) {
        struct metric metric = {.name = buffer_bytes(name), .type = series_type_of(buffer_bytes(name))};
        metrics_add_point(sink, metric, (struct point){.value = value->valuedouble});
    }
    for (const cJSON *child = value->child; child && child->string; child = child->next) {
        buffer_printf(name, "%s%s", length ? "." : "", child->string);
        add_numbers(sink, name, child);
        buffer_set_length(name, length);
    }
}

static struct error *expvar_read(struct stream *in, struct sink *sink) {
    struct json_stream json = {.in = in};
    cJSON *document = json_stream_next(&json, NULL);
    if (document) {
        AUTO_BUFFER name = {0};
        add_numbers(sink, &name, document);
        json_record_add(sink, document);
    }
    AUTO(cJSON) another = json_stream_next(&json, NULL);
    if (another)
        sink->note = "it holds several readings with no times, so only the first is used";
    return metrics_finish(sink, json_stream_error(&json));
}

const struct format expvar_format = {
    .name = "expvar JSON",
    .bid = expvar_bid,
    .read = expvar_read,
    .shapes = SHAPE_SERIES | SHAPE_RECORDS,
};
