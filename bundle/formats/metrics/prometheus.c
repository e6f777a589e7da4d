/* Prometheus's text format, and OpenMetrics 1 and 2:
 *
 *     # TYPE http_requests_total counter
 *     http_requests_total{code="200",method="get"} 1027 1395066363000
 *
 * Each line is one point. TYPE lines are used only to tell counters from gauges. */

#include <inttypes.h>
#include <math.h>

#include "base/ascii.h"
#include "base/buffer.h"
#include "base/interner.h"
#include "base/timestamp.h"
#include "formats/common/label.h"
#include "formats/common/text_scan.h"
#include "formats/metrics/metrics.h"

/* The name and labels of a composite value are processed once for each of its parts, so their length is limited. */
enum { MAX_COMPOSITE_KEY_BYTES = 2048 };

/* A label as it is written: without quotes, but still escaped. */
struct prometheus_label {
    struct bytes key, value;
};

typedef VEC(struct prometheus_label) prometheus_labels;

struct prometheus_reader {
    struct sink *sink;
    struct interner *counters; /* the names that a TYPE line declares as counters */
    struct buffer text;
    prometheus_labels raw_labels; /* of the current line */
    label_list labels;
    label_list previous_labels; /* by position in the line; most are the same as in the line before */
};

/* One sample line, in pieces. */
struct prometheus_line {
    struct bytes name;
    size_t labels_length;   /* of the text between the braces */
    struct bytes composite; /* a whole histogram or summary, which OpenMetrics 2 writes in braces as the value */
    struct point point;
};

static bool is_name_char(char c) {
    return ascii_is_alnum(c) || c == '_' || c == ':';
}

static struct bytes consume_name(struct bytes *rest) {
    struct bytes name = ascii_span(*rest, is_name_char);
    if (name.length && ascii_is_digit(name.data[0]))
        name.length = 0;
    *rest = bytes_skip(*rest, name.length);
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

/* The line is trimmed, so only its start can have white space. */
static void skip_space(struct bytes *rest) {
    if (rest->length && (unsigned char)rest->data[0] <= ' ')
        *rest = bytes_trim(*rest);
}

static bool consume_symbol(struct bytes *rest, char symbol) {
    skip_space(rest);
    if (!rest->length || rest->data[0] != symbol)
        return false;
    *rest = bytes_skip(*rest, 1);
    skip_space(rest);
    return true;
}

/* Consumes `key="value"` and the comma after it. A quoted key with no value is the metric's name, and leaves
 * `value->data` NULL. */
static bool consume_label(struct bytes *rest, struct bytes *key, struct bytes *value) {
    *value = (struct bytes){0};
    bool is_quoted = consume_quoted(rest, key);
    if (!is_quoted) {
        *key = consume_name(rest);
        if (key->length == 0)
            return false;
    }
    if (consume_symbol(rest, '=')) {
        if (!consume_quoted(rest, value))
            return false;
    } else if (!is_quoted) {
        return false;
    }
    if (consume_symbol(rest, ','))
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

/* Consumes the labels and the closing brace. An empty value is the same as no label. */
static bool consume_labels(struct bytes *rest, struct prometheus_line *line, prometheus_labels *labels) {
    size_t length_before = rest->length;
    while (!bytes_starts_with(*rest, "}")) {
        struct prometheus_label label;
        if (!consume_label(rest, &label.key, &label.value))
            return false;
        if (!label.value.data)
            line->name = label.key;
        else if (label.value.length)
            vec_push(labels, label);
    }
    line->labels_length = length_before - rest->length;
    *rest = bytes_skip(*rest, 1);
    return true;
}

static bool parse_line(struct bytes rest, struct prometheus_line *line, prometheus_labels *labels) {
    *line = (struct prometheus_line){.name = consume_name(&rest)};
    labels->count = 0;
    if (rest.length && rest.data[0] != '{' && !ascii_is_blank(rest.data[0]))
        return false;
    bool value_follows = bytes_starts_with(rest, " {count:") || bytes_starts_with(rest, " {gcount:");
    if (!value_follows && consume_symbol(&rest, '{') && !consume_labels(&rest, line, labels))
        return false;
    struct bytes value = bytes_word(&rest);
    if (bytes_ends_with(value, "}") && bytes_consume(&value, "{"))
        line->composite = bytes_cut(&value, '}');
    if (line->name.length == 0 || (!line->composite.length && !bytes_to_double(value, &line->point.value)))
        return false;
    if (line->composite.length && line->name.length + line->labels_length > MAX_COMPOSITE_KEY_BYTES)
        return false;
    if (!rest.length)
        return true;
    rest = bytes_cut(&rest, '#'); /* an exemplar follows */
    struct bytes time = bytes_word(&rest);
    if (time.length && parse_time(time, &line->point.time))
        time = bytes_word(&rest);
    /* "st@" is a start time, which is ignored. */
    return (time.length == 0 || bytes_starts_with(time, "st@")) && bytes_trim(rest).length == 0;
}

/* Without TYPE lines, it must be told from folded stacks, where "main 12" is also a valid line. */
static int prometheus_bid(struct bytes head) {
    AUTO_FREE prometheus_labels labels = {0};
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
        if (parse_line(text, &line, &labels)) {
            samples++;
            if (line.labels_length || bytes_ends_with(line.name, "_total") || bytes_starts_with(line.name, "go_") ||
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

/* Returns the id of the unescaped text. `likely` is tried first, which saves hashing it. */
static string_id add_unescaped(struct prometheus_reader *reader, struct bytes text, string_id likely) {
    struct pool *pool = reader->sink->pool;
    if (!memchr(text.data, '\\', text.length))
        return bytes_equal(pool_string_bytes(pool, likely), text) ? likely : pool_add_string(pool, text);
    buffer_set_length(&reader->text, 0);
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if (byte == '\\' && i + 1 < text.length) {
            i++;
            byte = (char)(text.data[i] == 'n' ? '\n' : text.data[i]);
        }
        buffer_add_byte(&reader->text, byte);
    }
    return pool_add_string(pool, buffer_bytes(&reader->text));
}

/* Sets `reader->labels` to those of the current line. */
static void intern_labels(struct prometheus_reader *reader) {
    reader->labels.count = 0;
    for (size_t i = 0; i < reader->raw_labels.count; i++) {
        struct label *label = vec_at(&reader->previous_labels, i);
        label->key = add_unescaped(reader, reader->raw_labels.items[i].key, label->key);
        label->text = add_unescaped(reader, reader->raw_labels.items[i].value, label->text);
        vec_push(&reader->labels, *label);
    }
}

static enum series_type type_of(const struct prometheus_reader *reader, struct bytes name) {
    return interner_find(reader->counters, name) == INTERNER_NOT_FOUND ? SERIES_GAUGE : SERIES_COUNTER;
}

/* Adds a point with the labels in `reader->labels`. */
static void add_point(struct prometheus_reader *reader, struct bytes name, struct point point) {
    struct metric metric = {.name = name, .type = type_of(reader, name)};
    if (reader->labels.count)
        metric.labels = pool_add_labels(reader->sink->pool, reader->labels.items, reader->labels.count);
    metrics_add_point(reader->sink, metric, point);
}

/* Adds one item of a composite value, as the series NAME_SUFFIX that the older formats have for it. If `bound_key` is
 * not NULL, the item is "BOUND:VALUE", and the bound becomes a label. */
static void add_part(struct prometheus_reader *reader, const struct prometheus_line *line, const char *suffix,
                     const char *bound_key, struct bytes item) {
    intern_labels(reader);
    if (bound_key)
        vec_push(&reader->labels, label_with_text(reader->sink->pool, bound_key, bytes_cut(&item, ':')));
    AUTO_FREE char *name = xasprintf("%.*s%s", BYTES_ARG(line->name), suffix);
    struct point point = line->point;
    if (bytes_to_double(item, &point.value))
        add_point(reader, bytes_of(name), point);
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
        } else if (!parse_line(text, &line, &reader.raw_labels)) {
            if (bad == 0)
                first_bad = number;
            bad++;
        } else if (line.composite.length) {
            add_parts(&reader, &line);
        } else {
            if (!isfinite(line.point.value))
                non_finite++;
            intern_labels(&reader);
            add_point(&reader, line.name, line.point);
        }
    }
    buffer_free(&reader.text);
    vec_free(&reader.raw_labels);
    vec_free(&reader.labels);
    vec_free(&reader.previous_labels);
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
