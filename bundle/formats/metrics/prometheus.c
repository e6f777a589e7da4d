/* Prometheus's text format, and OpenMetrics 1 and 2:
 *
 *     # TYPE http_requests_total counter
 *     http_requests_total{code="200",method="get"} 1027 1395066363000
 *
 * Each line is one point. TYPE lines are used only to tell counters from gauges. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/buffer.h"
#include "base/interner.h"
#include "base/timestamp.h"
#include "formats/common/label.h"
#include "formats/common/text_scan.h"
#include "formats/metrics/metrics.h"

/* The name and labels of a composite value are processed once for each of its parts, so their length is limited. */
enum { MAX_COMPOSITE_KEY_BYTES = 2048 };

struct prometheus_reader {
    struct sink *sink;
    struct interner *counters; /* the names that a TYPE line declares as counters */
    struct buffer text;
    label_list labels;
};

/* One sample line, in pieces. */
struct prometheus_line {
    struct bytes name, labels;
    struct bytes composite; /* a whole histogram or summary, which OpenMetrics 2 writes in braces as the value */
    struct point point;
};

static struct bytes consume_name(struct bytes *rest) {
    size_t length = 0;
    for (; length < rest->length; length++) {
        unsigned char byte = (unsigned char)rest->data[length];
        if (!isalpha(byte) && byte != '_' && byte != ':' && !(length && isdigit(byte)))
            break;
    }
    struct bytes name = bytes_prefix(*rest, length);
    *rest = bytes_skip(*rest, length);
    return name;
}

/* Consumes a quoted string, and sets `inside` to its content, which is still escaped. */
static bool consume_quoted(struct bytes *rest, struct bytes *inside) {
    if (!bytes_starts_with(*rest, "\""))
        return false;
    struct bytes content = text_scan_to_quote(bytes_skip(*rest, 1));
    if (content.length + strlen("\"\"") > rest->length)
        return false;
    *inside = content;
    *rest = bytes_skip(*rest, content.length + strlen("\"\""));
    return true;
}

static bool consume_symbol(struct bytes *rest, const char *symbol) {
    *rest = bytes_trim(*rest);
    bool found = bytes_consume(rest, symbol);
    *rest = bytes_trim(*rest);
    return found;
}

/* Consumes `key="value"` and the comma after it. A quoted key with no value is the metric's name, and leaves
 * `value->data` NULL. */
static bool consume_label(struct bytes *rest, struct bytes *key, struct bytes *value) {
    *rest = bytes_trim(*rest);
    *value = (struct bytes){0};
    bool is_quoted = consume_quoted(rest, key);
    if (!is_quoted) {
        *key = consume_name(rest);
        if (key->length == 0)
            return false;
    }
    if (consume_symbol(rest, "=")) {
        if (!consume_quoted(rest, value))
            return false;
    } else if (!is_quoted) {
        return false;
    }
    if (consume_symbol(rest, ","))
        return true;
    return rest->length == 0 || rest->data[0] == '}';
}

/* Prometheus uses milliseconds, and OpenMetrics seconds. No real time is plausible in both units. */
static bool parse_time(struct bytes word, int64_t *time) {
    double number = 0;
    if (!bytes_to_double(word, &number))
        return false;
    double milliseconds = number < 1e11 ? number * 1e3 : number;
    bool is_in_range = milliseconds > 0 && milliseconds < 9e12;
    *time = is_in_range ? llround(milliseconds) * MILLISECOND : 0;
    return true;
}

static bool parse_line(struct bytes rest, struct prometheus_line *line) {
    *line = (struct prometheus_line){.name = consume_name(&rest)};
    if (rest.length && rest.data[0] != '{' && !isblank((unsigned char)rest.data[0]))
        return false;
    bool value_follows = bytes_starts_with(rest, " {count:") || bytes_starts_with(rest, " {gcount:");
    if (!value_follows && consume_symbol(&rest, "{")) {
        line->labels = rest;
        for (struct bytes key, value; !bytes_starts_with(rest, "}");) {
            if (!consume_label(&rest, &key, &value))
                return false;
            if (!value.data)
                line->name = key;
        }
        line->labels.length = (size_t)(rest.data - line->labels.data);
        rest = bytes_skip(rest, 1);
    }
    struct bytes value = bytes_word(&rest);
    if (bytes_ends_with(value, "}") && bytes_consume(&value, "{"))
        line->composite = bytes_cut(&value, '}');
    if (line->name.length == 0 || (!line->composite.length && !bytes_to_double(value, &line->point.value)))
        return false;
    if (line->composite.length && line->name.length + line->labels.length > MAX_COMPOSITE_KEY_BYTES)
        return false;
    rest = bytes_cut(&rest, '#'); /* an exemplar follows */
    struct bytes time = bytes_word(&rest);
    if (time.length && parse_time(time, &line->point.time))
        time = bytes_word(&rest);
    return (time.length == 0 || bytes_starts_with(time, "st@")) &&
           bytes_trim(rest).length == 0; /* "st@" is a start time, which is ignored */
}

/* Without TYPE lines, it must be told from folded stacks, where "main 12" is also a valid line. */
static int prometheus_bid(struct bytes head) {
    size_t samples = 0;
    size_t distinctive = 0;
    size_t others = 0;
    for (int lines = 0; head.length && lines < 50; lines++) {
        struct bytes text = bytes_trim(bytes_cut(&head, '\n'));
        struct prometheus_line line;
        if (bytes_starts_with(text, "# TYPE ") || bytes_starts_with(text, "# HELP "))
            return others <= 30 ? BID_CERTAIN : BID_NO;
        if (text.length == 0 || text.data[0] == '#')
            continue;
        if (parse_line(text, &line)) {
            samples++;
            if (line.labels.length || bytes_ends_with(line.name, "_total") || bytes_starts_with(line.name, "go_") ||
                bytes_starts_with(line.name, "process_"))
                distinctive++;
        } else if (head.length) {
            others++;
        }
    }
    if (distinctive && others * 10 <= samples)
        return BID_CERTAIN - 1;
    return BID_NO;
}

static void read_type(struct prometheus_reader *reader, struct bytes rest) {
    static const struct {
        const char *type, *suffix;
    } counter_names[] = {
        {"counter", ""},         {"counter", "_total"}, {"histogram", "_bucket"}, {"histogram", "_sum"},
        {"histogram", "_count"}, {"summary", "_sum"},   {"summary", "_count"},
    };
    struct bytes name;
    rest = bytes_trim(rest);
    if (!consume_quoted(&rest, &name))
        name = bytes_word(&rest);
    struct bytes type = bytes_word(&rest);
    for (size_t i = 0; i < COUNT_OF(counter_names); i++) {
        if (!bytes_is(type, counter_names[i].type))
            continue;
        buffer_set_length(&reader->text, 0);
        buffer_add(&reader->text, name);
        buffer_add_text(&reader->text, counter_names[i].suffix);
        interner_add(reader->counters, buffer_bytes(&reader->text));
    }
}

static string_id add_unescaped(struct prometheus_reader *reader, struct bytes text) {
    if (!memchr(text.data, '\\', text.length))
        return pool_add_string(reader->sink->pool, text);
    buffer_set_length(&reader->text, 0);
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if (byte == '\\' && i + 1 < text.length) {
            i++;
            byte = (char)(text.data[i] == 'n' ? '\n' : text.data[i]);
        }
        buffer_add_byte(&reader->text, byte);
    }
    return pool_add_string(reader->sink->pool, buffer_bytes(&reader->text));
}

/* An empty value is the same as no label. */
static labels_id intern_labels(struct prometheus_reader *reader, struct bytes rest) {
    reader->labels.count = 0;
    for (struct bytes key, value; rest.length && consume_label(&rest, &key, &value);)
        if (value.length)
            vec_push(&reader->labels,
                     (struct label){.key = add_unescaped(reader, key), .text = add_unescaped(reader, value)});
    if (!reader->labels.count)
        return 0;
    return pool_add_labels(reader->sink->pool, reader->labels.items, reader->labels.count);
}

static enum series_type type_of(const struct prometheus_reader *reader, struct bytes name) {
    return interner_find(reader->counters, name) == INTERNER_NOT_FOUND ? SERIES_GAUGE : SERIES_COUNTER;
}

static void add_line(struct prometheus_reader *reader, const struct prometheus_line *line) {
    struct metric metric = {
        .name = line->name, .labels = intern_labels(reader, line->labels), .type = type_of(reader, line->name)};
    metrics_add_point(reader->sink, metric, line->point);
}

/* Adds one item of a composite value, as the series NAME_SUFFIX that the older formats have for it. If `bound_key` is
 * not NULL, the item is "BOUND:VALUE", and the bound becomes a label. */
static void add_part(struct prometheus_reader *reader, const struct prometheus_line *line, const char *suffix,
                     const char *bound_key, struct bytes item) {
    struct pool *pool = reader->sink->pool;
    labels_id labels = intern_labels(reader, line->labels);
    if (bound_key) {
        vec_push(&reader->labels, label_with_text(pool, bound_key, bytes_cut(&item, ':')));
        labels = pool_add_labels(pool, reader->labels.items, reader->labels.count);
    }
    AUTO_FREE char *name = xasprintf("%.*s%s", BYTES_ARG(line->name), suffix);
    struct metric metric = {.name = bytes_of(name), .labels = labels, .type = type_of(reader, bytes_of(name))};
    struct point point = line->point;
    if (bytes_to_double(item, &point.value))
        metrics_add_point(reader->sink, metric, point);
}

/* Reads "count:6,sum:2.5,bucket:[0.5:1,+Inf:6]". The buckets of a native histogram are ignored. */
static void add_parts(struct prometheus_reader *reader, const struct prometheus_line *line) {
    static const struct {
        const char *name, *suffix, *bound_key;
    } parts[] = {
        {"bucket", "_bucket", "le"}, {"quantile", "", "quantile"}, {"count", "_count", NULL},
        {"sum", "_sum", NULL},       {"gcount", "_gcount", NULL},  {"gsum", "_gsum", NULL},
    };
    for (struct bytes rest = line->composite; rest.length;) {
        struct bytes name = bytes_cut(&rest, ':');
        bool is_list = bytes_consume(&rest, "[");
        struct bytes items = bytes_cut(&rest, is_list ? ']' : ',');
        bytes_consume(&rest, ",");
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            while (items.length && bytes_is(name, parts[i].name))
                add_part(reader, line, parts[i].suffix, parts[i].bound_key, bytes_cut(&items, ','));
    }
}

/* Whether the stream failed right after the latest line. That line may have lost digits and still look valid. */
static bool is_truncated_here(struct stream *in) {
    if (stream_peek(in, 0).length)
        return false;
    AUTO(error) err = stream_error(in);
    return err != NULL;
}

static struct error *prometheus_read(struct stream *in, struct sink *sink) {
    AUTO(interner) counters = interner_new();
    struct prometheus_reader reader = {.sink = sink, .counters = counters};
    uint64_t first_bad = 0;
    uint64_t bad = 0;
    uint64_t non_finite = 0;
    struct bytes text;
    for (uint64_t number = 1; stream_line(in, &text) && !is_truncated_here(in); number++) {
        struct prometheus_line line;
        text = bytes_trim(text);
        if (bytes_consume(&text, "# TYPE ")) {
            read_type(&reader, text);
        } else if (text.length == 0 || text.data[0] == '#') {
            continue;
        } else if (!parse_line(text, &line)) {
            if (bad == 0)
                first_bad = number;
            bad++;
        } else if (line.composite.length) {
            add_parts(&reader, &line);
        } else {
            if (!isfinite(line.point.value))
                non_finite++;
            add_line(&reader, &line);
        }
    }
    buffer_free(&reader.text);
    vec_free(&reader.labels);
    if (non_finite)
        sink->note = arena_printf(pool_arena(sink->pool), "values left out as NaN or infinite: %" PRIu64, non_finite);
    struct error *err = stream_error(in);
    if (!err && bad == 1)
        err = error_new("line %" PRIu64 " is not a Prometheus sample, and was left out", first_bad);
    else if (!err && bad)
        err = error_new("line %" PRIu64 " and %" PRIu64 " more are not Prometheus samples, and were left out",
                        first_bad, bad - 1);
    return metrics_finish(sink, err);
}

const struct format prometheus_format = {
    .name = "Prometheus text",
    .bid = prometheus_bid,
    .read = prometheus_read,
    .shapes = SHAPE_SERIES,
};
