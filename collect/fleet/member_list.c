#include "fleet/member_list.h"

#include "net/address.h"
#include "parse/json.h"

enum { MAX_FIELD_LENGTH = 255 };

/* A string or a number, as text; else "". */
static const char *field_at(struct arena *arena, const cJSON *item, const char *path) {
    const cJSON *field = path ? json_at(item, path) : NULL;
    if (!field)
        return "";
    if (cJSON_IsNumber(field))
        return arena_printf(arena, "%.15g", field->valuedouble);
    bool is_fit = cJSON_IsString(field) && strnlen(field->valuestring, MAX_FIELD_LENGTH + 1) <= MAX_FIELD_LENGTH;
    return is_fit ? arena_copy(arena, bytes_of(field->valuestring)) : "";
}

/* Whether the item has every field of `fields` with that value. */
static bool has_all(struct arena *arena, const cJSON *item, const struct yaml_node *fields) {
    for (size_t i = 0; fields && i < fields->count; i++)
        if (strcmp(field_at(arena, item, fields->keys[i]->text), fields->items[i]->text) != 0)
            return false;
    return true;
}

static bool belongs(const struct member_list *roster, const cJSON *item, const char *home) {
    AUTO(arena) scratch = arena_new();
    return has_all(scratch, item, roster->only) && !(roster->skip && has_all(scratch, item, roster->skip)) &&
           (!*home || strcmp(field_at(scratch, item, roster->region_at), home) == 0);
}

/* Anything but a name or a number could carry a path, a port or a login into the URL. */
static const char *host_for_url(struct arena *arena, const char *host) {
    if (host[strspn(host, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_")] == '\0')
        return host;
    return host[strspn(host, "abcdefABCDEF0123456789:.")] == '\0' ? arena_printf(arena, "[%s]", host) : "";
}

static struct cluster_member entry_of(struct arena *arena, const struct member_list *roster, const cJSON *item) {
    struct cluster_member entry = {
        .name = field_at(arena, item, roster->name_at),
        .id = field_at(arena, item, roster->id_at),
        .version = field_at(arena, item, roster->version_at),
        .host = host_for_url(arena, field_at(arena, item, roster->host_at)),
        .relay = "",
        .roster = roster,
    };
    if (roster->relay && *entry.id)
        entry.relay = arena_printf(arena, "%s=%s", roster->relay, address_escape(arena, entry.id));
    return entry;
}

struct error *member_list_parse(struct arena *arena, const struct member_list *roster, struct bytes answer,
                                cluster_members *entries) {
    AUTO(cJSON) document = answer.length ? cJSON_ParseWithLength(answer.data, answer.length) : NULL;
    const cJSON *list = roster->list_at ? json_at(document, roster->list_at) : document;
    if (!list || !(cJSON_IsArray(list) || cJSON_IsNull(list)))
        return error_new("the answer is no list of members");
    const char *home = field_at(arena, document, roster->own_region_at);
    for (const cJSON *item = list->child; item; item = item->next) {
        if (!belongs(roster, item, home))
            continue;
        struct cluster_member entry = entry_of(arena, roster, item);
        if (*entry.name)
            vec_push(entries, entry);
    }
    return NULL;
}
