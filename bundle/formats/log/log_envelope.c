#include "formats/log/log_envelope.h"

#include "base/ascii.h"
#include "base/timestamp.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_keywords.h"
#include "formats/log/log_time.h"

enum { MAX_DEPTH = 3 };

/* What a field of a log system's wrapper holds. */
enum { KEY_CONTAINER = 1, KEY_HOST, KEY_RAW_LINE, KEY_TIME };

/* clang-format off */
static const struct log_keyword wrapper_keys[] = {
    {"pod", KEY_CONTAINER}, {"pod_name", KEY_CONTAINER}, {"podname", KEY_CONTAINER}, {"k8s_pod_name", KEY_CONTAINER},
    {"container", KEY_CONTAINER}, {"container_name", KEY_CONTAINER}, {"containername", KEY_CONTAINER},
    {"container_id", KEY_CONTAINER}, {"logstream", KEY_CONTAINER}, {"logstreamname", KEY_CONTAINER},
    {"log_stream", KEY_CONTAINER},

    {"host", KEY_HOST}, {"hostname", KEY_HOST}, {"_hostname", KEY_HOST}, {"instance", KEY_HOST},
    {"instance_id", KEY_HOST}, {"instanceid", KEY_HOST}, {"pid", KEY_HOST}, {"_pid", KEY_HOST}, {"package", KEY_HOST},
    {"filename", KEY_HOST}, {"alloc_id", KEY_HOST}, {"service_name", KEY_HOST}, {"app", KEY_HOST}, {"job", KEY_HOST},

    {"log", KEY_RAW_LINE}, {"line", KEY_RAW_LINE}, {"textpayload", KEY_RAW_LINE}, {"message", KEY_RAW_LINE},
    {"output", KEY_RAW_LINE}, {"_raw", KEY_RAW_LINE}, {"body", KEY_RAW_LINE}, {"content", KEY_RAW_LINE},
    {"logmessage", KEY_RAW_LINE}, {"logentry", KEY_RAW_LINE},

    {"date", KEY_TIME}, {"datetime", KEY_TIME}, {"_time", KEY_TIME}, {"timegenerated", KEY_TIME}, {"tsns", KEY_TIME},
};
/* clang-format on */

static struct log_keywords wrapper_key_table;

__attribute__((constructor)) static void build_table(void) {
    log_keywords_add(&wrapper_key_table, wrapper_keys, COUNT_OF(wrapper_keys));
}

/* "node-1 consul[812]:" */
static bool consume_syslog_source(struct bytes *rest) {
    struct bytes text = *rest;
    struct bytes host = bytes_word(&text);
    if (!host.length || !ascii_is_alnum(host.data[0]) || log_fields_level(host) || bytes_is(host, "goroutine"))
        return false;
    struct bytes program = bytes_word(&text);
    bool found = bytes_ends_with(program, "]:") || bytes_is(program, "kernel:");
    if (found)
        *rest = text;
    return found;
}

/* "2026/03/01 - 10:00:00", as Gin writes it. */
static bool consume_gin_time(struct bytes *rest, int64_t *time) {
    enum { DATE = 10, CLOCK_AT = 13, CLOCK = 8 };
    struct bytes text = *rest;
    if (!bytes_consume(&text, "[GIN] ") || text.length < CLOCK_AT + CLOCK)
        return false;
    char joined[DATE + 1 + CLOCK];
    memcpy(joined, text.data, DATE + 1);
    memcpy(joined + DATE + 1, text.data + CLOCK_AT, CLOCK);
    if (!timestamp_parse((struct bytes){joined, sizeof joined}, time))
        return false;
    *rest = bytes_skip(text, CLOCK_AT + CLOCK);
    return true;
}

/* Milliseconds or nanoseconds since 1970, and a tab. */
static bool consume_epoch(struct bytes *rest, int64_t *time) {
    enum { MILLISECOND_DIGITS = 13 };
    struct bytes digits = ascii_span(*rest, ascii_is_digit);
    if (digits.length < MILLISECOND_DIGITS || ascii_at(*rest, digits.length) != '\t')
        return false;
    *time = log_time_from_text(digits);
    *rest = bytes_skip(*rest, digits.length);
    return *time != 0;
}

bool log_envelope_consume_time(struct bytes *rest, int64_t mtime, int64_t *time) {
    struct bytes text = *rest;
    bool bracketed = bytes_consume(&text, "[");
    int64_t found = 0;
    if (timestamp_consume(&text, &found) || (bracketed && log_time_consume_ctime(&text, &found))) {
        if (bracketed)
            bytes_consume(&text, "]");
        if (text.length && !ascii_is_blank(text.data[0]) && text.data[0] != ':')
            return false; /* a row of a table, or a file's name */
        bytes_consume(&text, ":");
        consume_syslog_source(&text);
    } else if (log_time_consume_syslog(&text, mtime, &found)) {
        if (!consume_syslog_source(&text))
            bytes_word(&text);
    } else if (!consume_epoch(&text, &found)) {
        return consume_gin_time(rest, time);
    }
    *time = found;
    *rest = text;
    return true;
}

bool log_envelope_consume_stream(struct bytes *rest, bool *partial) {
    struct bytes text = *rest;
    if (!bytes_consume(&text, "stdout ") && !bytes_consume(&text, "stderr "))
        return false;
    struct bytes flag = bytes_cut(&text, ' ');
    if (!bytes_is(flag, "F") && !bytes_is(flag, "P"))
        return false;
    *partial = bytes_is(flag, "P");
    *rest = text;
    return true;
}

bool log_envelope_consume_container(struct bytes *rest) {
    struct bytes text = *rest;
    struct bytes name = bytes_word(&text);
    bool found = bytes_starts_with(name, "[pod/") ||
                 (name.length > 1 && bytes_is(bytes_word(&text), "|") && !log_fields_level(name));
    if (found)
        *rest = text;
    return found;
}

bool log_envelope_consume_labels(struct bytes *rest, struct bytes *labels) {
    struct bytes text = *rest;
    if (!bytes_consume(&text, "{"))
        return false;
    struct bytes after_key = ascii_skip(text, ascii_is_word);
    ptrdiff_t end = -1;
    if (bytes_starts_with(text, "}"))
        end = 0;
    else if (bytes_starts_with(after_key, "=\"") && bytes_contains(text, "\"}"))
        end = bytes_find(text, "\"}") + 1;
    if (end < 0)
        return false;
    *labels = bytes_prefix(text, (size_t)end);
    *rest = bytes_skip(text, (size_t)end + 1);
    return true;
}

/* "pod_name" of "resource.labels.pod_name", as a flattened export names it. */
static struct bytes last_part(struct bytes key) {
    return bytes_skip(key, (size_t)(bytes_find_last(key, '.') + 1));
}

static bool is_container_key(struct bytes key) {
    key = last_part(key);
    bytes_consume(&key, "@");
    return log_keywords_find(&wrapper_key_table, key) == KEY_CONTAINER;
}

bool log_envelope_is_source_key(struct bytes key) {
    return is_container_key(key) || log_keywords_find(&wrapper_key_table, last_part(key)) == KEY_HOST;
}

static bool is_message_key(struct bytes key) {
    return log_fields_role(key) == ROLE_MESSAGE && !bytes_is(key, "MESSAGE");
}

static bool is_raw_line_key(struct bytes key) {
    return log_keywords_find(&wrapper_key_table, last_part(key)) == KEY_RAW_LINE;
}

bool log_envelope_is_text_key(struct bytes key) {
    return is_message_key(key) || is_raw_line_key(key);
}

struct log_field_search {
    bool (*key_matches)(struct bytes key);
    struct bytes key;
    bool (*text_matches)(const char *text);
};

static bool field_matches(const cJSON *field, const struct log_field_search *search) {
    if (search->key_matches)
        return search->key_matches(bytes_of(field->string));
    if (search->text_matches)
        return search->text_matches(field->valuestring);
    return bytes_is(search->key, field->string);
}

static const cJSON *find_field(const cJSON *object, const struct log_field_search *search, int depth,
                               const cJSON **holder) {
    for (const cJSON *field = object->child; field; field = field->next) {
        if (cJSON_IsString(field) && field_matches(field, search)) {
            *holder = object;
            return field;
        }
    }
    for (const cJSON *field = object->child; field && depth > 1; field = field->next) {
        if (!cJSON_IsObject(field))
            continue;
        const cJSON *found = find_field(field, search, depth - 1, holder);
        if (found)
            return found;
    }
    return NULL;
}

bool log_envelope_find_payload(const cJSON *object, bool (*is_text)(const char *), struct buffer *learned,
                               struct log_payload *payload) {
    const cJSON *field = NULL;
    for (int depth = 1; !field && depth <= MAX_DEPTH; depth++) {
        field = find_field(object, &(struct log_field_search){.key_matches = is_message_key}, depth, &payload->holder);
        payload->is_message = field != NULL;
        if (!field)
            field =
                find_field(object, &(struct log_field_search){.key_matches = is_raw_line_key}, depth, &payload->holder);
    }
    if (!field && learned->length)
        field =
            find_field(object, &(struct log_field_search){.key = buffer_bytes(learned)}, MAX_DEPTH, &payload->holder);
    if (!field) {
        field = find_field(object, &(struct log_field_search){.text_matches = is_text}, MAX_DEPTH, &payload->holder);
        if (!field)
            return false;
        buffer_set_length(learned, 0);
        buffer_add_text(learned, field->string);
    }
    payload->text = field->valuestring;
    return true;
}

static int64_t find_time(const cJSON *object, int depth) {
    int64_t time = 0;
    for (const cJSON *field = object->child; field && !time; field = field->next) {
        struct bytes key = bytes_of(field->string);
        if (log_fields_role(key) == ROLE_TIME || log_keywords_find(&wrapper_key_table, key) == KEY_TIME)
            time = log_time_from_json(field);
    }
    for (const cJSON *field = object->child; field && !time && depth > 1; field = field->next)
        if (cJSON_IsObject(field))
            time = find_time(field, depth - 1);
    return time;
}

int64_t log_envelope_time(const cJSON *object) {
    return find_time(object, MAX_DEPTH);
}

static void add_source(const cJSON *object, bool (*key_matches)(struct bytes), int depth, struct buffer *source) {
    for (const cJSON *field = object->child; field; field = field->next) {
        if (cJSON_IsObject(field) && depth > 1) {
            add_source(field, key_matches, depth - 1, source);
        } else if (cJSON_IsString(field) && key_matches(bytes_of(field->string))) {
            if (source->length)
                buffer_add_byte(source, ' ');
            buffer_add_text(source, field->valuestring);
        }
    }
}

void log_envelope_add_source(const cJSON *object, bool include_hosts, struct buffer *source) {
    add_source(object, include_hosts ? log_envelope_is_source_key : is_container_key, MAX_DEPTH, source);
}
