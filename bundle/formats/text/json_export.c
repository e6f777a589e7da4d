#include "formats/text/json_export.h"

#include "formats/common/json_stream.h"
#include "formats/log/log_envelope.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_json.h"
#include "formats/log/log_parser.h"
#include "formats/log/log_time.h"

/* An entry may be a row instead of an object: ["TIME", "LINE"], or [{"field": "@message", "value": "LINE"}, ...].
 * Returns it as an object, which the caller frees, or NULL. */
static cJSON *row_to_object(const cJSON *row) {
    const cJSON *first = cJSON_IsArray(row) ? row->child : NULL;
    if (!first)
        return NULL;
    AUTO(cJSON) object = alloc_check(cJSON_CreateObject());
    if (cJSON_IsString(first) && cJSON_IsString(first->next) && log_time_from_json(first)) {
        cJSON_AddStringToObject(object, "time", first->valuestring);
        cJSON_AddStringToObject(object, "line", first->next->valuestring);
        return TAKE(object);
    }
    for (const cJSON *cell = first; cell; cell = cell->next) {
        if (!json_text(cell, "field") || !json_text(cell, "value"))
            return NULL;
        cJSON_AddStringToObject(object, json_text(cell, "field"), json_text(cell, "value"));
    }
    return TAKE(object);
}

static bool has_time_field(const cJSON *object) {
    for (const cJSON *field = object->child; field; field = field->next)
        if (log_fields_role(bytes_of(field->string)) == ROLE_TIME)
            return true;
    return log_envelope_time(object) != 0;
}

static bool is_entry(const cJSON *value) {
    AUTO(cJSON) converted = row_to_object(value);
    const cJSON *object = converted ? converted : value;
    if (!cJSON_IsObject(object))
        return false;
    AUTO_BUFFER key = {0};
    struct log_payload payload;
    if (!log_envelope_find_payload(object, log_parser_recognizes, &key, &payload))
        return has_time_field(object) && log_json_level(object);
    return has_time_field(object) || (!key.length && log_parser_recognizes(payload.text));
}

/* Whether one of the first arrays starts with an entry. */
static bool has_array_of_entries(struct bytes head) {
    enum { MAX_ARRAYS = 6, MAX_OFFSET = 2048 };
    struct bytes rest = head;
    for (int i = 0; i < MAX_ARRAYS; i++) {
        bytes_cut(&rest, '[');
        if (!rest.length || head.length - rest.length > MAX_OFFSET)
            return false;
        AUTO(cJSON) first = cJSON_ParseWithLength(rest.data, rest.length);
        if (is_entry(first))
            return true;
    }
    return false;
}

bool json_export_detect(struct bytes head) {
    head = bytes_trim(head);
    /* Kubernetes objects have messages and times too, and are records. */
    if (!json_stream_first_key(head).length || bytes_contains(head, "\"apiVersion\""))
        return false;
    const char *end = NULL;
    AUTO(cJSON) first = head.data[0] == '{' ? json_parse(NULL, head, &end) : NULL;
    if (!first)
        return has_array_of_entries(head);
    struct bytes text = bytes_prefix(head, (size_t)(end - head.data));
    struct bytes rest = bytes_skip(head, text.length);
    if (bytes_starts_with(rest, "\n") && !bytes_contains(text, "\n"))
        return false;
    if (is_entry(first))
        return rest.length || log_json_level(first);
    return has_array_of_entries(text);
}

static void add_line(cJSON *object, const cJSON *labels, struct buffer *lines) {
    if (labels)
        cJSON_AddItemReferenceToObject(object, "labels", (cJSON *)labels);
    AUTO_FREE char *printed = alloc_check(cJSON_PrintUnformatted(object));
    buffer_add_text(lines, printed);
    buffer_add_byte(lines, '\n');
}

/* `labels` are those of the stream that the rows belong to, or NULL. */
static void add_entries(const cJSON *value, const cJSON *labels, struct buffer *lines) {
    AUTO(cJSON) row = row_to_object(value);
    if (row) {
        add_line(row, labels, lines);
    } else if (is_entry(value)) {
        add_line((cJSON *)value, NULL, lines);
    } else {
        const cJSON *stream = json_at(value, "stream");
        for (const cJSON *child = value->child; child; child = child->next)
            add_entries(child, cJSON_IsObject(stream) ? stream : labels, lines);
    }
}

void json_export_add_entries(const cJSON *value, struct buffer *lines) {
    size_t before = lines->length;
    add_entries(value, NULL, lines);
    /* It may hold its text under a key that the parser has learned from an earlier entry. */
    if (lines->length == before && cJSON_IsObject(value))
        add_line((cJSON *)value, NULL, lines);
}
