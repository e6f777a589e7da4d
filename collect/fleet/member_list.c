#include "fleet/member_list.h"

#include "base/ascii.h"
#include "net/address.h"
#include "parse/json.h"

enum { MAX_FIELD_LENGTH = 255 };

/* Returns a string or a number as text, and "" for anything else. `path` may be NULL. */
static const char *field_at(struct arena *arena, const cJSON *item, const char *path) {
    if (!path)
        return "";
    const cJSON *field = json_at(item, path);
    if (!field)
        return "";
    if (cJSON_IsNumber(field))
        return arena_printf(arena, "%.15g", field->valuedouble);
    if (!cJSON_IsString(field) || strnlen(field->valuestring, MAX_FIELD_LENGTH + 1) > MAX_FIELD_LENGTH)
        return "";
    return arena_copy(arena, bytes_of(field->valuestring));
}

/* Whether the item has every value in `fields`, a map from paths to values. */
static bool matches_fields(struct arena *arena, const cJSON *item, const struct yaml_node *fields) {
    for (size_t i = 0; i < fields->count; i++) {
        if (strcmp(field_at(arena, item, fields->keys[i]->text), fields->items[i]->text) != 0)
            return false;
    }
    return true;
}

static bool passes_filters(const struct member_list *list_format, const cJSON *item, const char *own_region) {
    AUTO(arena) scratch = arena_new();
    if (list_format->only && !matches_fields(scratch, item, list_format->only))
        return false;
    if (list_format->skip && matches_fields(scratch, item, list_format->skip))
        return false;
    return !*own_region || strcmp(field_at(scratch, item, list_format->region_at), own_region) == 0;
}

static bool is_ipv6_byte(char c) {
    return ascii_is_hex(c) || c == ':' || c == '.';
}

/* Returns "" for anything but a host name or an IP address. It could inject a path, a port or a login into the URL. */
static const char *host_for_url(struct arena *arena, const char *host) {
    if (ascii_all(bytes_of(host), ascii_is_word))
        return host;
    if (ascii_all(bytes_of(host), is_ipv6_byte))
        return arena_printf(arena, "[%s]", host);
    return "";
}

static struct cluster_member read_member(struct arena *arena, const struct member_list *list_format,
                                         const cJSON *item) {
    struct cluster_member member = {
        .name = field_at(arena, item, list_format->name_at),
        .id = field_at(arena, item, list_format->id_at),
        .version = field_at(arena, item, list_format->version_at),
        .host = host_for_url(arena, field_at(arena, item, list_format->host_at)),
        .relay = "",
        .list_format = list_format,
    };
    if (list_format->relay && *member.id)
        member.relay = arena_printf(arena, "%s=%s", list_format->relay, address_escape(arena, member.id));
    return member;
}

struct error *member_list_parse(struct arena *arena, const struct member_list *list_format, struct bytes body,
                                cluster_members *members) {
    AUTO(cJSON) document = body.length ? cJSON_ParseWithLength(body.data, body.length) : NULL;
    const cJSON *list = document;
    if (list_format->list_at)
        list = json_at(document, list_format->list_at);
    if (!list || !(cJSON_IsArray(list) || cJSON_IsNull(list)))
        return error_new("the answer is no list of members");
    const char *own_region = field_at(arena, document, list_format->own_region_at);
    for (const cJSON *item = list->child; item; item = item->next) {
        if (!passes_filters(list_format, item, own_region))
            continue;
        struct cluster_member member = read_member(arena, list_format, item);
        if (*member.name)
            vec_push(members, member);
    }
    return NULL;
}
