#include "parse/json.h"

#include <limits.h>
#include <math.h>

#include "base/text.h"
#include "base/timestamp.h"

/* cJSON's allocation hooks take no context, so json_parse passes the arena here. */
static _Thread_local struct arena *current_arena;

static void *allocate(size_t size) {
    if (current_arena)
        return arena_alloc(current_arena, size, 1);
    return malloc(size);
}

static void release(void *memory) {
    if (!current_arena)
        free(memory);
}

/* The hooks are global, so they are set before any thread starts. */
__attribute__((constructor)) static void set_hooks(void) {
    cJSON_InitHooks(&(cJSON_Hooks){allocate, release});
}

cJSON *json_parse(struct arena *arena, struct bytes text, const char **end) {
    current_arena = arena;
    cJSON *tree = cJSON_ParseWithLengthOpts(text.data, text.length, end, false);
    current_arena = NULL;
    return tree;
}

static cJSON *array_item(const cJSON *array, struct bytes step) {
    int64_t index = 0;
    if (!bytes_to_int(step, &index) || index < 0 || index > INT_MAX)
        return NULL;
    return cJSON_GetArrayItem(array, (int)index);
}

static cJSON *object_item(const cJSON *object, struct bytes key) {
    for (cJSON *child = object->child; child; child = child->next) {
        /* Comparing the first byte saves a strlen for most keys. */
        if (!child->string || (key.length && child->string[0] != key.data[0]))
            continue;
        if (bytes_is(key, child->string))
            return child;
    }
    return NULL;
}

cJSON *json_at(const cJSON *document, const char *path) {
    struct bytes rest = bytes_of(path);
    while (document && rest.length) {
        struct bytes step = bytes_cut(&rest, '.');
        if (cJSON_IsArray(document))
            document = array_item(document, step);
        else
            document = object_item(document, step);
    }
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
    if (!text || !bytes_to_double(bytes_of(text), &number))
        return NAN;
    return number;
}

int64_t json_time(const cJSON *document, const char *path) {
    const char *text = json_text(document, path);
    int64_t time = 0;
    if (!text || !timestamp_parse(bytes_of(text), &time))
        return 0;
    return MAX(time, 0);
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
    AUTO_BUFFER escaped = {0};
    /* cJSON has escaped the C0 controls. text_add_escaped writes the others as \uXXXX, which is valid JSON, except
     * for DEL. */
    for (struct bytes rest = bytes_of(printed); rest.length;) {
        struct bytes before_del = bytes_cut(&rest, '\x7f');
        text_add_escaped(&escaped, before_del);
        if (before_del.data[before_del.length] == '\x7f')
            buffer_add_text(&escaped, "\\u007f");
    }
    return buffer_take(&escaped);
}
