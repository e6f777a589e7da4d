#include "formats/json_values.h"

#include <inttypes.h>

#include "base/memory.h"

static bool is_between_values(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r' || byte == ',';
}

/* Moves to the next value's first byte. False at the end. */
static bool find_value(struct json_values *values) {
    for (struct bytes ahead; (ahead = stream_peek(values->in, 1)).length; stream_skip(values->in, 1)) {
        char byte = ahead.data[0];
        if (is_between_values(byte))
            continue;
        if (byte == '[' && (!values->started || values->closed)) {
            values->array = values->started = true;
            values->closed = false;
        } else if (byte == ']' && values->array) {
            values->closed = true;
        } else {
            values->started = true;
            return true;
        }
    }
    values->cut_off |= values->array && !values->closed;
    return false;
}

struct scan {
    size_t at, depth, deepest;
    size_t parts; /* no fewer than the values in it */
    bool quoted;
    char previous; /* the last byte that was not white space */
};

/* Whether `byte`, which was just taken, is past the value's end: after a bare word, or the start of the next object on
 * a line of its own, where this one was broken off. */
static bool lies_beyond(const struct scan *scan, struct bytes text, char byte) {
    if (scan->depth == 0)
        return scan->at > 1 && (byte == ']' || is_between_values(byte));
    return byte == '{' && text.data[scan->at - 2] == '\n' && !strchr(",:[", scan->previous);
}

/* Goes on through `text`, and says whether the value ends at `at`. One that is broken off inside a string ends with
 * its line. */
static bool scan_to_end(struct scan *scan, struct bytes text) {
    while (scan->at < text.length) {
        char byte = text.data[scan->at++];
        if (scan->quoted) {
            scan->at += byte == '\\';
            scan->quoted = byte != '"';
            if (byte == '\n' || (!scan->quoted && scan->depth == 0))
                return true;
        } else if (byte == '"') {
            scan->quoted = true;
        } else if (lies_beyond(scan, text, byte)) {
            scan->at--;
            return true;
        } else if (byte == '{' || byte == '[') {
            scan->depth++;
            scan->deepest = MAX(scan->deepest, scan->depth);
            scan->parts++;
        } else if (byte == ',') {
            scan->parts++;
        } else if ((byte == '}' || byte == ']') && (scan->depth == 0 || --scan->depth == 0)) {
            return true;
        }
        if (byte > ' ')
            scan->previous = byte;
    }
    return false;
}

static void refuse(struct json_values *values, enum limit limit) {
    values->refused = true;
    values->limit = limit;
}

/* A tree can take fifty times its text. A large one must leave as much again for the bundle's other files. */
static bool tree_fits(const struct scan *scan) {
    enum { BYTES_A_PART = 144, SMALL_TREE_BYTES = 1 << 20 };
    size_t size = scan->parts * BYTES_A_PART + scan->at;
    AUTO(error) err = size > SMALL_TREE_BYTES ? memory_check(2 * size) : NULL;
    return !err;
}

/* The text of the value that starts here, left in the stream. */
static bool peek_value(struct json_values *values, struct bytes *text) {
    struct scan scan = {0};
    for (size_t seen = 0;; seen = text->length) {
        *text = stream_peek(values->in, seen + 1);
        if (text->length == seen) {
            values->cut_off = scan.depth > 0 || scan.quoted;
            return !values->cut_off;
        }
        bool ended = scan_to_end(&scan, *text);
        if (scan.at > limit_value(LIMIT_ON_JSON_SIZE))
            refuse(values, LIMIT_ON_JSON_SIZE);
        else if (scan.deepest > limit_value(LIMIT_ON_JSON_DEPTH))
            refuse(values, LIMIT_ON_JSON_DEPTH);
        else if (ended && !tree_fits(&scan))
            refuse(values, LIMIT_ON_MEMORY);
        if (ended || values->refused) {
            *text = bytes_prefix(*text, scan.at);
            return !values->refused;
        }
    }
}

static cJSON *take_value(struct json_values *values, struct arena *arena, struct bytes text) {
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

cJSON *json_values_next(struct json_values *values) {
    cJSON *value = NULL;
    for (struct bytes text; !value && find_value(values) && peek_value(values, &text);)
        value = take_value(values, NULL, text);
    return value;
}

void json_values_each(struct json_values *values, void (*visit)(void *context, const cJSON *value), void *context) {
    for (struct bytes text; find_value(values) && peek_value(values, &text);) {
        AUTO(arena) arena = arena_new();
        const cJSON *value = take_value(values, arena, text);
        if (value)
            visit(context, value);
    }
}

struct error *json_values_error(const struct json_values *values) {
    struct error *err = stream_error(values->in);
    if (err)
        return err;
    if (values->refused)
        return limit_error(values->limit, "its JSON %s",
                           values->limit == LIMIT_ON_JSON_DEPTH ? "is nested too deeply"
                           : values->limit == LIMIT_ON_MEMORY   ? "would take too much memory"
                                                                : "is too large");
    if (values->cut_off)
        return error_new("the JSON is cut off, and its last value is lost");
    if (values->invalid_at)
        return error_new("it is not valid JSON at byte %" PRIu64 ", and that value is lost", values->invalid_at);
    return NULL;
}

struct bytes json_values_first_key(struct bytes head) {
    head = bytes_trim(head);
    if (bytes_consume(&head, "["))
        head = bytes_trim(head);
    if (!bytes_consume(&head, "{"))
        return bytes_of("");
    head = bytes_trim(head);
    return bytes_consume(&head, "\"") ? bytes_cut(&head, '"') : bytes_of("");
}
