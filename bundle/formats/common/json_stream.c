#include "formats/common/json_stream.h"

#include <inttypes.h>

#include "base/memory_limit.h"

static bool is_separator(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r' || byte == ',';
}

/* Moves to the next value's first byte. False at the end. */
static bool find_value(struct json_stream *values) {
    for (struct bytes ahead; (ahead = stream_peek(values->in, 1)).length; stream_skip(values->in, 1)) {
        char byte = ahead.data[0];
        if (is_separator(byte))
            continue;
        if (byte == '[' && (!values->started || values->closed)) {
            values->in_array = values->started = true;
            values->closed = false;
        } else if (byte == ']' && values->in_array) {
            values->closed = true;
        } else {
            values->started = true;
            return true;
        }
    }
    values->truncated |= values->in_array && !values->closed;
    return false;
}

struct json_scan {
    size_t offset, depth, max_depth;
    size_t node_count; /* no fewer than the values in it */
    bool in_string;
    char previous; /* the last byte that was not white space */
};

/* Whether `byte`, which was just taken, is past the value's end: after a bare word, or the start of the next object on
 * a line of its own, where this one was broken off. */
static bool is_past_value(const struct json_scan *scan, struct bytes text, char byte) {
    if (scan->depth == 0)
        return scan->offset > 1 && (byte == ']' || is_separator(byte));
    return byte == '{' && text.data[scan->offset - 2] == '\n' && !strchr(",:[", scan->previous);
}

/* Goes on through `text`, and says whether the value ends at `at`. One that is broken off inside a string ends with
 * its line. */
static bool scan_to_end(struct json_scan *scan, struct bytes text) {
    while (scan->offset < text.length) {
        char byte = text.data[scan->offset++];
        if (scan->in_string) {
            scan->offset += byte == '\\';
            scan->in_string = byte != '"';
            if (byte == '\n' || (!scan->in_string && scan->depth == 0))
                return true;
        } else if (byte == '"') {
            scan->in_string = true;
        } else if (is_past_value(scan, text, byte)) {
            scan->offset--;
            return true;
        } else if (byte == '{' || byte == '[') {
            scan->depth++;
            scan->max_depth = MAX(scan->max_depth, scan->depth);
            scan->node_count++;
        } else if (byte == ',') {
            scan->node_count++;
        } else if ((byte == '}' || byte == ']') && (scan->depth == 0 || --scan->depth == 0)) {
            return true;
        }
        if (byte > ' ')
            scan->previous = byte;
    }
    return false;
}

static void stop_at_limit(struct json_stream *values, enum limit limit) {
    values->over_limit = true;
    values->limit = limit;
}

/* A tree can take fifty times its text. A large one must leave as much again for the bundle's other files. */
static bool tree_fits(const struct json_scan *scan) {
    enum { BYTES_A_PART = 144, SMALL_TREE_BYTES = 1 << 20 };
    size_t size = scan->node_count * BYTES_A_PART + scan->offset;
    AUTO(error) err = size > SMALL_TREE_BYTES ? memory_limit_check(2 * size) : NULL;
    return !err;
}

/* The text of the value that starts here, left in the stream. */
static bool peek_value(struct json_stream *values, struct bytes *text) {
    struct json_scan scan = {0};
    for (size_t seen = 0;; seen = text->length) {
        *text = stream_peek(values->in, seen + 1);
        if (text->length == seen) {
            values->truncated = scan.depth > 0 || scan.in_string;
            return !values->truncated;
        }
        bool ended = scan_to_end(&scan, *text);
        if (scan.offset > limit_value(LIMIT_JSON_SIZE))
            stop_at_limit(values, LIMIT_JSON_SIZE);
        else if (scan.max_depth > limit_value(LIMIT_JSON_DEPTH))
            stop_at_limit(values, LIMIT_JSON_DEPTH);
        else if (ended && !tree_fits(&scan))
            stop_at_limit(values, LIMIT_MEMORY);
        if (ended || values->over_limit) {
            *text = bytes_prefix(*text, scan.offset);
            return !values->over_limit;
        }
    }
}

static cJSON *parse_value(struct json_stream *values, struct arena *arena, struct bytes text) {
    const char *end = NULL;
    cJSON *value = json_parse(arena, text, &end);
    bool whole = value && end == text.data + text.length;
    if (!whole && !values->invalid_at)
        values->invalid_at = stream_offset(values->in) + (end ? (uint64_t)(end - text.data) : 0) + 1;
    if (!whole && !arena)
        cJSON_Delete(value);
    stream_skip(values->in, text.length);
    return whole ? value : NULL;
}

cJSON *json_stream_next(struct json_stream *values) {
    cJSON *value = NULL;
    for (struct bytes text; !value && find_value(values) && peek_value(values, &text);)
        value = parse_value(values, NULL, text);
    return value;
}

void json_stream_each(struct json_stream *values, void (*visit)(void *context, const cJSON *value), void *context) {
    for (struct bytes text; find_value(values) && peek_value(values, &text);) {
        AUTO(arena) arena = arena_new();
        const cJSON *value = parse_value(values, arena, text);
        if (value)
            visit(context, value);
    }
}

struct error *json_stream_error(const struct json_stream *values) {
    struct error *err = stream_error(values->in);
    if (err)
        return err;
    if (values->over_limit)
        return limit_error(values->limit, "its JSON %s",
                           values->limit == LIMIT_JSON_DEPTH ? "is nested too deeply"
                           : values->limit == LIMIT_MEMORY   ? "would take too much memory"
                                                             : "is too large");
    if (values->truncated)
        return error_new("the JSON is cut off, and its last value is lost");
    if (values->invalid_at)
        return error_new("it is not valid JSON at byte %" PRIu64 ", and that value is lost", values->invalid_at);
    return NULL;
}

struct bytes json_stream_first_key(struct bytes head) {
    head = bytes_trim(head);
    if (bytes_consume(&head, "["))
        head = bytes_trim(head);
    if (!bytes_consume(&head, "{"))
        return bytes_of("");
    head = bytes_trim(head);
    return bytes_consume(&head, "\"") ? bytes_cut(&head, '"') : bytes_of("");
}
