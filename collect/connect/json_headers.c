#include "connect/json_headers.h"

#include "parse/json.h"
#include "parse/regex.h"

struct error *json_headers_parse(struct arena *arena, const char *json, const char *const **headers) {
    AUTO(cJSON) object = cJSON_ParseWithOpts(json, NULL, true);
    if (!cJSON_IsObject(object))
        return error_new("it is not a JSON object; write {\"Name\": \"value\"}");

    AUTO(regex) name_form = regex_must_compile("^[\\w!#$%&'*+.^`|~-]+\\z");
    AUTO(regex) control = regex_must_compile("[\\x00-\\x08\\x0a-\\x1f\\x7f]");
    const char **lines = arena_array(arena, const char *, (size_t)cJSON_GetArraySize(object) + 1);
    size_t count = 0;
    for (const cJSON *item = object->child; item; item = item->next) {
        if (!regex_matches(name_form, bytes_of(item->string)))
            return error_new("one of its keys is not the name of a header");
        if (!cJSON_IsString(item) || regex_matches(control, bytes_of(item->valuestring)))
            return error_new("the value of %s must be a string of one line", item->string);
        lines[count++] = arena_printf(arena, "%s: %s", item->string, item->valuestring);
    }
    lines[count] = NULL;
    *headers = lines;
    return NULL;
}

void json_headers_protect(struct redactor *redactor, const char *json) {
    AUTO(cJSON) object = cJSON_Parse(json);
    const cJSON *item = NULL;
    cJSON_ArrayForEach(item, object) {
        const char *value = cJSON_GetStringValue(item);
        redactor_add_secret(redactor, value);
        /* The secret may follow a scheme, such as Bearer. */
        const char *space = value ? strchr(value, ' ') : NULL;
        if (space)
            redactor_add_secret(redactor, space + 1);
    }
}
