#include "sources/http/body.h"

#include "formats/go_trace/go_trace.h"
#include "formats/pprof/protobuf.h"
#include "io/gzip.h"
#include "parse/regex.h"

/* Field numbers in profile.proto. */
enum { FIELD_SAMPLE_TYPE = 1, FIELD_SAMPLE = 2, FIELD_STRING = 6, FIELD_TIME = 9, FIELD_DURATION = 10 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { HEAD_BYTES = 4096, MAX_FIELD_BYTES = 4 << 20 };

struct sample_summary {
    uint64_t frames, first_value;
    size_t value_count;
};

static void add_number(struct profile_summary *summary, struct sample_summary *sample, bool is_location,
                       uint64_t value) {
    if (is_location) {
        sample->frames++;
        return;
    }
    if (sample->value_count == 0)
        sample->first_value = value;
    if (sample->value_count < COUNT_OF(summary->totals))
        summary->totals[sample->value_count] += value;
    sample->value_count++;
    summary->grand_total += value;
}

static void add_sample(struct bytes message, struct profile_summary *summary) {
    struct sample_summary sample = {0};
    struct cursor in = cursor_over(message);
    struct protobuf_field field;
    while (protobuf_next(&in, &field)) {
        if (field.number != SAMPLE_LOCATIONS && field.number != SAMPLE_VALUES)
            continue;
        bool is_location = field.number == SAMPLE_LOCATIONS;
        if (field.type != PROTOBUF_BYTES) {
            add_number(summary, &sample, is_location, field.value);
            continue;
        }
        struct cursor packed = cursor_over(field.body);
        do {
            add_number(summary, &sample, is_location, cursor_varint(&packed));
        } while (cursor_remaining(&packed));
    }
    summary->frames += sample.frames;
    summary->weighted_frames += sample.frames * sample.first_value;
}

/* Reads one top-level field, which is valid until the next call on the stream. */
static bool next_field(struct stream *in, struct protobuf_field *field) {
    for (size_t wanted = HEAD_BYTES; wanted <= MAX_FIELD_BYTES; wanted *= 4) {
        struct bytes ahead = stream_peek(in, wanted);
        struct cursor cursor = cursor_over(ahead);
        if (protobuf_next(&cursor, field)) {
            stream_skip(in, ahead.length - cursor_remaining(&cursor));
            return true;
        }
    }
    return false;
}

static bool is_pprof(struct stream *content, struct profile_summary *summary) {
    AUTO(stream) inflated = NULL;
    if (gzip_has_magic(stream_peek(content, 3)))
        inflated = gzip_inflate(content);
    struct stream *in = inflated ? inflated : content;
    bool has_types = false;
    size_t strings = 0;
    size_t string_bytes = 0;
    struct protobuf_field field;
    while (next_field(in, &field)) {
        if (field.number == FIELD_SAMPLE_TYPE && field.type == PROTOBUF_BYTES) {
            has_types = true;
        } else if (field.number == FIELD_STRING && field.type == PROTOBUF_BYTES) {
            strings++;
            string_bytes += field.body.length;
        } else if (field.number == FIELD_SAMPLE) {
            add_sample(field.body, summary);
        } else if (field.number == FIELD_TIME) {
            summary->time = MAX((int64_t)field.value, 0);
        } else if (field.number == FIELD_DURATION) {
            summary->duration = MAX((int64_t)field.value, 0);
        }
    }
    summary->mean_string_length = (double)string_bytes / (double)MAX(strings, 1);
    bool at_end = stream_peek(in, 1).length == 0;
    AUTO(error) err = stream_error(in);
    return has_types && strings && at_end && !err;
}

/* Whether every bracket and string is closed. A real parse would need memory for the whole document. */
static bool is_balanced_json(struct stream *content) {
    int64_t depth = 0;
    bool in_string = false;
    bool escaped = false;
    for (struct bytes chunk = stream_chunk(content); chunk.length; chunk = stream_chunk(content)) {
        for (size_t i = 0; i < chunk.length; i++) {
            char byte = chunk.data[i];
            if (escaped)
                escaped = false;
            else if (byte == '"')
                in_string = !in_string;
            else if (in_string)
                escaped = byte == '\\';
            else if (byte == '{' || byte == '[')
                depth++;
            else if (byte == '}' || byte == ']')
                depth--;
        }
    }
    return depth == 0 && !in_string;
}

static const struct {
    const char *name;
    const char *start; /* a pattern for its first bytes */
    uint64_t limit;
} bodies[] = {
    [BODY_PPROF] = {"a whole profile", NULL, 64 << 20},
    [BODY_TRACE] = {"an execution trace", "^go 1\\.\\d+ trace\\x00", 64 << 20},
    [BODY_DUMP] = {"a goroutine dump", "^goroutine \\d", BODY_MAX_DUMP + (1 << 20)},
    [BODY_JSON] = {"a whole JSON document", "^\\s*([{[\"]|null\\s*$)", 64 << 20},
    [BODY_PROMETHEUS] = {"Prometheus metrics", "^\\s*(#|[a-zA-Z_:][\\w:]*(\\{|[ \\t]+([-+.\\d]|NaN))|$)", 256 << 20},
    [BODY_TEXT] = {"plain text", "^(?!\\s*<(?i:!doctype|html))", 64 << 20},
};

enum body_type body_of_file(const char *name) {
    if (bytes_ends_with(bytes_of(name), ".json"))
        return BODY_JSON;
    if (bytes_ends_with(bytes_of(name), ".prom"))
        return BODY_PROMETHEUS;
    return BODY_TEXT;
}

uint64_t body_limit(enum body_type body) {
    return bodies[body].limit;
}

static bool has_text_format(enum body_type body, struct bytes head, struct stream *content) {
    AUTO(regex) start = regex_must_compile(bodies[body].start);
    if (!regex_matches(start, head.length ? head : bytes_of("")))
        return false;
    return body != BODY_JSON || is_balanced_json(content);
}

struct error *body_check(enum body_type body, struct stream *content, struct profile_summary *summary) {
    *summary = (struct profile_summary){0};
    struct bytes head = bytes_prefix(stream_peek(content, HEAD_BYTES), HEAD_BYTES);
    bool is_html = bytes_starts_with(bytes_trim(head), "<");
    bool is_valid = false;
    if (body != BODY_PPROF)
        is_valid = has_text_format(body, head, content);
    else if (!is_html)
        is_valid = is_pprof(content, summary);
    if (is_valid)
        return NULL;
    if (is_html)
        return error_new("the answer is a web page; a proxy or a login may stand in the way, or the port is another's");
    if (!head.length)
        return error_new("the answer is empty, and not %s", bodies[body].name);
    return error_new("the answer is not %s", bodies[body].name);
}

/* Reads to the end, and puts the start of the last line that is not blank in `last`. Returns whether the content ends
 * in a newline. */
static bool read_last_line(struct stream *content, struct buffer *last) {
    enum { KEPT_BYTES = 16 };
    bool at_line_start = true;
    for (struct bytes chunk = stream_chunk(content); chunk.length; chunk = stream_chunk(content)) {
        while (chunk.length) {
            size_t available = chunk.length;
            struct bytes piece = bytes_cut(&chunk, '\n');
            if (at_line_start && piece.length && last->length)
                buffer_set_length(last, 0);
            buffer_add(last, bytes_prefix(piece, KEPT_BYTES - last->length));
            at_line_start = piece.length < available;
        }
    }
    return at_line_start;
}

bool body_is_truncated(enum body_type body, struct stream *content) {
    if (body == BODY_TRACE)
        return go_trace_is_truncated(content);
    if (body != BODY_PROMETHEUS && body != BODY_DUMP)
        return false;
    AUTO_BUFFER last = {0};
    bool ends_in_newline = read_last_line(content, &last);
    if (body == BODY_PROMETHEUS)
        return !ends_in_newline || last.length == 0;
    /* A dump's last line is a frame's file name, which is indented with a tab. */
    return !ends_in_newline || !bytes_starts_with(buffer_bytes(&last), "\t");
}
