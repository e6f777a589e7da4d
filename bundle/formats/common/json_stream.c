#include "formats/common/json_stream.h"

#include <inttypes.h>

#include "base/memory_limit.h"

static bool is_separator(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r' || byte == ',';
}

/* Moves to the first byte of the next value. Returns false at the end. */
static bool find_value(struct json_stream *json) {
    for (struct bytes ahead = stream_peek(json->in, 1); ahead.length; ahead = stream_peek(json->in, 1)) {
        char byte = ahead.data[0];
        if (byte == '[' && (!json->started || json->closed)) {
            json->in_array = true;
            json->started = true;
            json->closed = false;
        } else if (byte == ']' && json->in_array) {
            json->closed = true;
        } else if (!is_separator(byte)) {
            json->started = true;
            return true;
        }
        stream_skip(json->in, 1);
    }
    if (json->in_array && !json->closed)
        json->truncated = true;
    return false;
}

/* The state of the search for the end of one value. */
struct json_scan {
    size_t offset, depth, max_depth;
    size_t node_count; /* an upper bound on the nodes of the parsed tree */
    bool in_string;
    char previous; /* the last byte that was not white space */
};

/* Whether `byte`, which was just scanned, no longer belongs to the value. It either follows a bare word, or starts a
 * new object on a line of its own after a truncated one. */
static bool is_past_value(const struct json_scan *scan, struct bytes text, char byte) {
    if (scan->depth == 0)
        return scan->offset > 1 && (byte == ']' || is_separator(byte));
    return byte == '{' && text.data[scan->offset - 2] == '\n' && !strchr(",:[", scan->previous);
}

/* Continues the scan through `text`. Returns true if the value ends at `scan->offset`. A value that is truncated
 * inside a string ends with its line. */
static bool scan_to_end(struct json_scan *scan, struct bytes text) {
    while (scan->offset < text.length) {
        char byte = text.data[scan->offset++];
        if (scan->in_string) {
            if (byte == '\\')
                scan->offset++;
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
        } else if (byte == '}' || byte == ']') {
            if (scan->depth <= 1)
                return true;
            scan->depth--;
        }
        if (byte > ' ')
            scan->previous = byte;
    }
    return false;
}

static void stop_at_limit(struct json_stream *json, enum limit limit) {
    json->over_limit = true;
    json->limit = limit;
}

/* A parsed tree can take fifty times the size of its text. A large one must leave as much memory again for the
 * bundle's other files. */
static bool tree_fits(const struct json_scan *scan) {
    enum { BYTES_PER_NODE = 144, SMALL_TREE_BYTES = 1 << 20 };
    size_t size = scan->node_count * BYTES_PER_NODE + scan->offset;
    if (size <= SMALL_TREE_BYTES)
        return true;
    AUTO(error) err = memory_limit_check(2 * size);
    return !err;
}

/* Finds the text of the next value, and leaves it in the stream. Returns false if it is truncated or over a limit. */
static bool peek_value(struct json_stream *json, struct bytes *text) {
    struct json_scan scan = {0};
    for (size_t seen = 0;; seen = text->length) {
        *text = stream_peek(json->in, seen + 1);
        if (text->length == seen) {
            json->truncated = scan.depth > 0 || scan.in_string;
            return !json->truncated;
        }
        bool ended = scan_to_end(&scan, *text);
        if (scan.offset > limit_value(LIMIT_JSON_SIZE))
            stop_at_limit(json, LIMIT_JSON_SIZE);
        else if (scan.max_depth > limit_value(LIMIT_JSON_DEPTH))
            stop_at_limit(json, LIMIT_JSON_DEPTH);
        else if (ended && !tree_fits(&scan))
            stop_at_limit(json, LIMIT_MEMORY);
        if (ended || json->over_limit) {
            *text = bytes_prefix(*text, scan.offset);
            return !json->over_limit;
        }
    }
}

/* Parses and consumes `text`. Returns NULL if it is not valid JSON. `arena` may be NULL, for a tree on the heap. */
static cJSON *parse_value(struct json_stream *json, struct arena *arena, struct bytes text) {
    const char *end = text.data;
    cJSON *value = json_parse(arena, text, &end);
    if (value && end != text.data + text.length) {
        if (!arena)
            cJSON_Delete(value);
        value = NULL;
    }
    if (!value && !json->invalid_at)
        json->invalid_at = stream_offset(json->in) + (end ? (uint64_t)(end - text.data) : 0) + 1;
    stream_skip(json->in, text.length);
    return value;
}

cJSON *json_stream_next(struct json_stream *json, struct arena *arena) {
    cJSON *value = NULL;
    for (struct bytes text; !value && find_value(json) && peek_value(json, &text);)
        value = parse_value(json, arena, text);
    return value;
}

void json_stream_each(struct json_stream *json, void (*visit)(void *context, const cJSON *value), void *context) {
    for (struct bytes text; find_value(json) && peek_value(json, &text);) {
        AUTO(arena) arena = arena_new();
        const cJSON *value = parse_value(json, arena, text);
        if (value)
            visit(context, value);
    }
}

static const char *describe_limit(enum limit limit) {
    if (limit == LIMIT_JSON_DEPTH)
        return "is nested too deeply";
    if (limit == LIMIT_MEMORY)
        return "would take too much memory";
    return "is too large";
}

struct error *json_stream_error(const struct json_stream *json) {
    struct error *err = stream_error(json->in);
    if (err)
        return err;
    if (json->over_limit)
        return limit_error(json->limit, "its JSON %s", describe_limit(json->limit));
    if (json->truncated)
        return error_new("the JSON is cut off, and its last value is lost");
    if (json->invalid_at)
        return error_new("it is not valid JSON at byte %" PRIu64 ", and that value is lost", json->invalid_at);
    return NULL;
}

struct bytes json_stream_first_key(struct bytes head) {
    head = bytes_trim(head);
    if (bytes_consume(&head, "["))
        head = bytes_trim(head);
    if (!bytes_consume(&head, "{"))
        return bytes_of("");
    head = bytes_trim(head);
    if (!bytes_consume(&head, "\""))
        return bytes_of("");
    return bytes_cut(&head, '"');
}
