#include "formats/text/yaml_export.h"

#include "formats/log/log_envelope.h"
#include "formats/log/log_fields.h"
#include "parse/json.h"
#include "parse/yaml.h"

/* It needs a top-level key that names a time, and a key at any level that names a log's text. */
bool yaml_export_detect(struct bytes head) {
    if (!bytes_consume(&head, "---\n") || bytes_contains(head, "apiVersion:"))
        return false;
    bool has_time = false;
    bool has_text = false;
    while (head.length) {
        struct bytes line = bytes_cut(&head, '\n');
        struct bytes key = bytes_cut(&line, ':');
        if (!line.length)
            continue;
        has_time = has_time || log_fields_role(key) == ROLE_TIME;
        has_text = has_text || log_envelope_is_text_key(bytes_trim(key));
    }
    return has_time && has_text;
}

ptrdiff_t yaml_export_document_length(struct bytes text) {
    return bytes_find(text, "\n---\n");
}

/* Lists are left out: no entry has its text, time or source in one. */
static cJSON *object_of(const struct yaml_node *map) {
    cJSON *object = alloc_check(cJSON_CreateObject());
    for (size_t i = 0; i < map->count; i++) {
        const struct yaml_node *value = map->items[i];
        if (value->type == YAML_MAP)
            cJSON_AddItemToObject(object, map->keys[i]->text, object_of(value));
        else if (value->type == YAML_SCALAR)
            cJSON_AddStringToObject(object, map->keys[i]->text, value->text);
    }
    return object;
}

void yaml_export_add_entry(struct bytes document, struct buffer *lines) {
    AUTO(arena) scratch = arena_new();
    struct yaml_node *root = NULL;
    AUTO(error) err = yaml_parse(scratch, "", document, &root);
    if (err || !root || root->type != YAML_MAP) {
        buffer_add(lines, document);
    } else {
        AUTO(cJSON) object = object_of(root);
        AUTO_FREE char *printed = alloc_check(cJSON_PrintUnformatted(object));
        buffer_add_text(lines, printed);
    }
    buffer_add_byte(lines, '\n');
}
