#include "parse/json.h"

#include <limits.h>
#include <math.h>

#include "base/text.h"
#include "base/timestamp.h"

static _Thread_local struct arena *parsing_into;

static void *allocate(size_t size) {
    return parsing_into ? arena_alloc(parsing_into, size, 1) : malloc(size);
}

static void release(void *memory) {
    if (!parsing_into)
        free(memory);
}

/* Before there is a second thread. */
__attribute__((constructor)) static void set_hooks(void) {
    cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
}

cJSON *json_parse(struct arena *arena, struct bytes text, const char **end) {
    parsing_into = arena;
    cJSON *tree = cJSON_ParseWithLengthOpts(text.data, text.length, end, false);
    parsing_into = NULL;
    return tree;
}

static cJSON *child_at(const cJSON *parent, struct bytes step) {
    int64_t position = 0;
    if (cJSON_IsArray(parent))
        return bytes_to_int(step, &position) && position >= 0 && position <= INT_MAX
                   ? cJSON_GetArrayItem(parent, (int)position)
                   : NULL;
    cJSON *child = parent->child;
    while (child && !(child->string && (!step.length || *child->string == *step.data) && bytes_is(step, child->string)))
        child = child->next;
    return child;
}

cJSON *json_at(const cJSON *document, const char *path) {
    for (struct bytes rest = bytes_of(path); document && rest.length;)
        document = child_at(document, bytes_cut(&rest, '.'));
    return (cJSON *)document;
}

const char *json_text(const cJSON *document, const char *path) {
    return cJSON_GetStringValue(json_at(document, path));
}

double json_number(const cJSON *document, const char *path) {
    const cJSON *found = json_at(document, path);
    if (found && cJSON_IsNumber(found))
        return found->valuedouble;
    const char *text = cJSON_GetStringValue(found);
    double number = 0;
    return text && bytes_to_double(bytes_of(text), &number) ? number : NAN;
}

int64_t json_time(const cJSON *document, const char *path) {
    const char *text = json_text(document, path);
    int64_t time = 0;
    return text && timestamp_parse(bytes_of(text), &time) ? MAX(time, 0) : 0;
}

cJSON *json_new_text(struct bytes text) {
    AUTO_BUFFER valid = {0};
    text_add_valid_utf8(&valid, text);
    return alloc_check(cJSON_CreateString(buffer_text(&valid)));
}

void json_add_text(cJSON *parent, const char *key, const char *text) {
    cJSON *value = text ? json_new_text(bytes_of(text)) : cJSON_CreateNull();
    if (key)
        cJSON_AddItemToObject(parent, key, value);
    else
        cJSON_AddItemToArray(parent, value);
}

cJSON *json_add_object(cJSON *array) {
    cJSON *object = alloc_check(cJSON_CreateObject());
    cJSON_AddItemToArray(array, object);
    return object;
}

char *json_print_escaped(const cJSON *document) {
    AUTO_FREE char *printed = alloc_check(cJSON_PrintUnformatted(document));
    AUTO_BUFFER safe = {0};
    /* cJSON escapes what is below a space. The others that text_add_escaped escapes come out in JSON's own form. */
    for (struct bytes rest = bytes_of(printed); rest.length;) {
        struct bytes run = bytes_cut(&rest, '\x7f');
        text_add_escaped(&safe, run);
        buffer_add_text(&safe, run.data[run.length] ? "\\u007f" : "");
    }
    return buffer_take(&safe);
}
