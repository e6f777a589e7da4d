#include "formats/log/log_json.h"

#include <math.h>

#include "base/ascii.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_time.h"

enum { MAX_FIELD_DEPTH = 2 };

static void add_quoted(struct buffer *out, const char *text) {
    buffer_add_byte(out, '"');
    while (*text) {
        size_t plain = strcspn(text, "\"\\\n");
        buffer_add(out, (struct bytes){text, plain});
        text += plain;
        if (*text) {
            buffer_printf(out, "\\%c", *text == '\n' ? 'n' : *text);
            text++;
        }
    }
    buffer_add_byte(out, '"');
}

/* Most numbers in logs are small, with few decimals. Appends such a number exactly as cJSON prints it, without its
 * printf and scanf, and returns false for any other. */
static bool add_simple_number(struct buffer *out, double number) {
    enum { DECIMALS = 6 };
    if (number != 0 && !(number >= 1e-4 && number < 1e9))
        return false;
    int64_t millionths = llround(number * 1e6);
    if ((double)millionths / 1e6 != number)
        return false;
    char text[24];
    size_t start = sizeof text;
    for (int digits = 0; millionths || digits <= DECIMALS; digits++) {
        if (digits == DECIMALS)
            text[--start] = '.';
        text[--start] = (char)('0' + millionths % 10);
        millionths /= 10;
    }
    struct bytes printed = {text + start, sizeof text - start};
    buffer_add(out, ascii_trim_end(ascii_trim_end(printed, "0"), "."));
    return true;
}

static void add_value(struct buffer *out, const cJSON *value) {
    if (cJSON_IsString(value)) {
        if (*value->valuestring && !strpbrk(value->valuestring, " \t\n\""))
            buffer_add_text(out, value->valuestring);
        else
            add_quoted(out, value->valuestring);
        return;
    }
    if (cJSON_IsNumber(value) && add_simple_number(out, value->valuedouble))
        return;
    AUTO_FREE char *printed = alloc_check(cJSON_PrintUnformatted(value));
    if (cJSON_IsArray(value) || cJSON_IsObject(value))
        add_quoted(out, printed);
    else
        buffer_add_text(out, printed);
}

/* The fields of a nested object are flattened, as they would be in the logger's text form. */
static void add_field(struct buffer *out, const cJSON *field, int depth) {
    if (cJSON_IsObject(field) && field->child && depth < MAX_FIELD_DEPTH) {
        for (const cJSON *inner = field->child; inner; inner = inner->next)
            add_field(out, inner, depth + 1);
        return;
    }
    if (out->length)
        buffer_add_byte(out, ' ');
    size_t key_start = out->length;
    buffer_add_text(out, field->string);
    for (size_t i = key_start; i < out->length; i++)
        if (out->data[i] == ' ')
            out->data[i] = '_';
    buffer_add_byte(out, '=');
    add_value(out, field);
}

void log_json_add_fields(const cJSON *object, struct buffer *message) {
    for (const cJSON *field = object->child; field; field = field->next)
        add_field(message, field, 0);
}

static enum log_level level_of(const cJSON *value) {
    if (!value)
        return LOG_UNKNOWN;
    if (cJSON_IsString(value))
        return log_fields_level(bytes_trim(bytes_of(value->valuestring)));
    /* Bunyan and pino number their levels 10 (trace), 20, and so on. */
    if (value->valueint >= 10 && value->valueint <= 60)
        return (enum log_level)(value->valueint / 10);
    return LOG_UNKNOWN;
}

/* klog's JSON has no level. Info entries have a verbosity, and errors have "err". */
static enum log_level klog_level(const cJSON *object) {
    if (!json_at(object, "caller"))
        return LOG_UNKNOWN;
    if (json_at(object, "v"))
        return LOG_INFO;
    return json_at(object, "err") ? LOG_ERROR : LOG_UNKNOWN;
}

bool log_json_read(const cJSON *object, struct log_line *line, struct buffer *message) {
    const cJSON *by_role[ROLE_LOGGER + 1] = {0};
    for (const cJSON *field = object->child; field; field = field->next) {
        enum log_field_role role = log_fields_role(bytes_of(field->string));
        bool has_right_type = cJSON_IsString(field) || (cJSON_IsNumber(field) && role <= ROLE_LEVEL);
        if (role != ROLE_NONE && role <= ROLE_LOGGER && has_right_type && !by_role[role])
            by_role[role] = field;
    }
    int64_t time = log_time_from_json(by_role[ROLE_TIME]);
    enum log_level level = level_of(by_role[ROLE_LEVEL]);
    if (!by_role[ROLE_MESSAGE] && !(time && level))
        return false;
    if (time)
        line->time = time;
    line->level = level ? level : klog_level(object);
    if (by_role[ROLE_LOGGER])
        buffer_printf(message, "%s: ", by_role[ROLE_LOGGER]->valuestring);
    if (by_role[ROLE_MESSAGE])
        buffer_add(message, bytes_trim(bytes_of(by_role[ROLE_MESSAGE]->valuestring)));
    for (const cJSON *field = object->child; field; field = field->next)
        if (field != by_role[ROLE_TIME] && field != by_role[ROLE_LEVEL] && field != by_role[ROLE_MESSAGE] &&
            field != by_role[ROLE_LOGGER])
            add_field(message, field, 0);
    return true;
}

enum log_level log_json_level(const cJSON *object) {
    for (const cJSON *field = object->child; field; field = field->next)
        if (log_fields_role(bytes_of(field->string)) == ROLE_LEVEL)
            return level_of(field);
    return LOG_UNKNOWN;
}

void log_json_add_other_fields(const cJSON *object, struct buffer *message) {
    for (const cJSON *field = object->child; field; field = field->next) {
        enum log_field_role role = log_fields_role(bytes_of(field->string));
        if (role == ROLE_NONE || role > ROLE_LOGGER)
            add_field(message, field, 0);
    }
}
