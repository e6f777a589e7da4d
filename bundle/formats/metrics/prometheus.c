#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/buffer.h"
#include "base/interner.h"
#include "base/timestamp.h"
#include "formats/metrics/metrics.h"

/* A name and its labels are read again for each of a value's parts. */
enum { LONGEST_REPEATED = 2048 };

struct prometheus_reader {
    struct sink *sink;
    struct interner *counters; /* the names whose TYPE says that they only rise */
    struct buffer text;
    VEC(struct label) labels;
};

/* One sample line, in pieces. */
struct prometheus_line {
    struct bytes name, labels;
    struct bytes composite; /* of a whole histogram or summary, which OpenMetrics 2 puts between braces for the value */
    struct point point;
};

static struct bytes take_name(struct bytes *rest) {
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

/* What stands between quotation marks, still escaped. */
static bool take_quoted(struct bytes *rest, struct bytes *inside) {
    if (!bytes_starts_with(*rest, "\""))
        return false;
    size_t end = 1;
    while (end < rest->length && rest->data[end] != '"')
        end += rest->data[end] == '\\' ? 2 : 1;
    if (end >= rest->length)
        return false;
    *inside = bytes_skip(bytes_prefix(*rest, end), 1);
    *rest = bytes_skip(*rest, end + 1);
    return true;
}

static bool take_sign(struct bytes *rest, const char *sign) {
    *rest = bytes_trim(*rest);
    bool found = bytes_consume(rest, sign);
    *rest = bytes_trim(*rest);
    return found;
}

/* A quoted key with no value is the metric's own name, and leaves `value->data` NULL. */
static bool take_label(struct bytes *rest, struct bytes *key, struct bytes *value) {
    *rest = bytes_trim(*rest);
    *value = (struct bytes){0};
    bool quoted = take_quoted(rest, key);
    if (!quoted && (*key = take_name(rest)).length == 0)
        return false;
    if (take_sign(rest, "=") ? !take_quoted(rest, value) : !quoted)
        return false;
    return take_sign(rest, ",") || rest->length == 0 || rest->data[0] == '}';
}

/* Prometheus counts milliseconds and OpenMetrics seconds. No real time is plausible as both. */
static bool parse_time(struct bytes word, int64_t *time) {
    double number = 0;
    if (!bytes_to_double(word, &number))
        return false;
    double milliseconds = number < 1e11 ? number * 1e3 : number;
    *time = milliseconds > 0 && milliseconds < 9e12 ? llround(milliseconds) * MILLISECOND : 0;
    return true;
}

static bool parse_line(struct bytes rest, struct prometheus_line *line) {
    *line = (struct prometheus_line){.name = take_name(&rest)};
    if (rest.length && rest.data[0] != '{' && !isblank((unsigned char)rest.data[0]))
        return false;
    bool value_follows = bytes_starts_with(rest, " {count:") || bytes_starts_with(rest, " {gcount:");
    if (!value_follows && take_sign(&rest, "{")) {
        line->labels = rest;
        for (struct bytes key, value; !bytes_starts_with(rest, "}");) {
            if (!take_label(&rest, &key, &value))
                return false;
            line->name = value.data ? line->name : key;
        }
        line->labels.length = (size_t)(rest.data - line->labels.data);
        rest = bytes_skip(rest, 1);
    }
    struct bytes value = bytes_word(&rest);
    if (bytes_ends_with(value, "}") && bytes_consume(&value, "{"))
        line->composite = bytes_cut(&value, '}');
    if (line->name.length == 0 || (!line->composite.length && !bytes_to_double(value, &line->point.value)))
        return false;
    if (line->composite.length && line->name.length + line->labels.length > LONGEST_REPEATED)
        return false;
    rest = bytes_cut(&rest, '#'); /* an exemplar follows */
    struct bytes time = bytes_word(&rest);
    if (time.length && parse_time(time, &line->point.time))
        time = bytes_word(&rest);
    return (time.length == 0 || bytes_starts_with(time, "st@")) && bytes_trim(rest).length == 0; /* a start time */
}

/* Without TYPE lines it has to be told from folded stacks, where "main 12" is a line too. */
static int prometheus_bid(struct bytes head) {
    size_t samples = 0;
    size_t telling = 0;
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
            telling += line.labels.length || bytes_ends_with(line.name, "_total") ||
                       bytes_starts_with(line.name, "go_") || bytes_starts_with(line.name, "process_");
        } else if (head.length) {
            others++;
        }
    }
    return telling && others * 10 <= samples ? BID_CERTAIN - 1 : BID_NO;
}

static void read_type(struct prometheus_reader *reader, struct bytes rest) {
    static const struct {
        const char *type, *suffix;
    } rising[] = {
        {"counter", ""},         {"counter", "_total"}, {"histogram", "_bucket"}, {"histogram", "_sum"},
        {"histogram", "_count"}, {"summary", "_sum"},   {"summary", "_count"},
    };
    struct bytes name;
    rest = bytes_trim(rest);
    if (!take_quoted(&rest, &name))
        name = bytes_word(&rest);
    struct bytes type = bytes_word(&rest);
    for (size_t i = 0; i < COUNT_OF(rising); i++) {
        if (!bytes_is(type, rising[i].type))
            continue;
        buffer_set_length(&reader->text, 0);
        buffer_add(&reader->text, name);
        buffer_add_text(&reader->text, rising[i].suffix);
        interner_add(reader->counters, buffer_bytes(&reader->text));
    }
}

static string_id add_unescaped(struct prometheus_reader *reader, struct bytes text) {
    if (!memchr(text.data, '\\', text.length))
        return pool_add_string(reader->sink->pool, text);
    buffer_set_length(&reader->text, 0);
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        if (byte == '\\' && i + 1 < text.length)
            byte = (char)(text.data[++i] == 'n' ? '\n' : text.data[i]);
        buffer_add_byte(&reader->text, byte);
    }
    return pool_add_string(reader->sink->pool, buffer_bytes(&reader->text));
}

/* An empty value is the same as no label. */
static labels_id labels_of(struct prometheus_reader *reader, struct bytes rest) {
    reader->labels.count = 0;
    for (struct bytes key, value; rest.length && take_label(&rest, &key, &value);)
        if (value.length)
            vec_push(&reader->labels,
                     (struct label){.key = add_unescaped(reader, key), .text = add_unescaped(reader, value)});
    return reader->labels.count ? pool_add_labels(reader->sink->pool, reader->labels.items, reader->labels.count) : 0;
}

static void add_line(struct prometheus_reader *reader, const struct prometheus_line *line) {
    bool rising = interner_find(reader->counters, line->name) != INTERNER_NOT_FOUND;
    struct metric metric = {line->name, labels_of(reader, line->labels), rising ? SERIES_COUNTER : SERIES_GAUGE, 0};
    metrics_add_point(reader->sink, metric, line->point);
}

/* Adds the series that the older formats have for one part. `bound` is a label's key, or NULL. */
static void add_part(struct prometheus_reader *reader, const struct prometheus_line *line, struct bytes part,
                     const char *bound, struct bytes text) {
    struct pool *pool = reader->sink->pool;
    struct point point = line->point;
    labels_id labels = labels_of(reader, line->labels);
    if (bound) {
        vec_push(&reader->labels, (struct label){.key = pool_add_string(pool, bytes_of(bound)),
                                                 .text = pool_add_string(pool, bytes_cut(&text, ':'))});
        labels = pool_add_labels(pool, reader->labels.items, reader->labels.count);
    }
    AUTO_FREE char *name = xasprintf("%.*s%s%.*s", BYTES_ARG(line->name), part.length ? "_" : "", BYTES_ARG(part));
    bool rising = interner_find(reader->counters, bytes_of(name)) != INTERNER_NOT_FOUND;
    if (bytes_to_double(text, &point.value))
        metrics_add_point(reader->sink,
                          (struct metric){bytes_of(name), labels, rising ? SERIES_COUNTER : SERIES_GAUGE, 0}, point);
}

/* "count:6,sum:2.5,bucket:[0.5:1,+Inf:6]". A native histogram's own buckets are passed over. */
static void add_parts(struct prometheus_reader *reader, const struct prometheus_line *line) {
    for (struct bytes rest = line->composite; rest.length;) {
        struct bytes part = bytes_cut(&rest, ':');
        bool is_list = bytes_consume(&rest, "[");
        struct bytes items = bytes_cut(&rest, is_list ? ']' : ',');
        bytes_consume(&rest, ",");
        const char *bound = bytes_is(part, "bucket") ? "le" : bytes_is(part, "quantile") ? "quantile" : NULL;
        bool wanted = bound || bytes_is(part, "count") || bytes_is(part, "sum") || bytes_is(part, "gcount") ||
                      bytes_is(part, "gsum");
        while (wanted && items.length)
            add_part(reader, line, bytes_is(part, "quantile") ? bytes_of("") : part, bound, bytes_cut(&items, ','));
    }
}

/* The line before a stream's failure may have lost digits, and still look whole. */
static bool has_broken_off(struct stream *in) {
    AUTO(error) err = stream_peek(in, 0).length ? NULL : stream_error(in);
    return err != NULL;
}

static struct error *prometheus_read(struct stream *in, struct sink *sink) {
    AUTO(interner) counters = interner_new();
    struct prometheus_reader reader = {.sink = sink, .counters = counters};
    uint64_t first_bad = 0;
    uint64_t bad = 0;
    uint64_t not_numbers = 0;
    struct bytes text;
    for (uint64_t number = 1; stream_line(in, &text) && !has_broken_off(in); number++) {
        struct prometheus_line line;
        text = bytes_trim(text);
        if (bytes_consume(&text, "# TYPE ")) {
            read_type(&reader, text);
        } else if (text.length == 0 || text.data[0] == '#') {
            continue;
        } else if (!parse_line(text, &line)) {
            first_bad = bad++ ? first_bad : number;
        } else if (line.composite.length) {
            add_parts(&reader, &line);
        } else {
            not_numbers += isfinite(line.point.value) ? 0 : 1;
            add_line(&reader, &line);
        }
    }
    buffer_free(&reader.text);
    vec_free(&reader.labels);
    if (not_numbers)
        sink->note = arena_printf(pool_arena(sink->pool), "values left out as NaN or infinite: %" PRIu64, not_numbers);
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
