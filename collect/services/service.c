#include "services/service.h"

#include "services/yaml_reader.h"

enum { DEFAULT_CONNECTIONS = 48, DEFAULT_MAX_PROFILE_SECONDS = 60, DEFAULT_RANK = 100 };

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Each is a pattern and its description, as the last two arguments of yaml_reader_matching. */
#define PATH_PATTERN "^/[!-~]*\\z", "a path that starts with \"/\" and has no spaces"
#define WORD_PATTERN "^\\w[\\w-]{0,63}\\z", "a word of letters, digits, \"_\" and \"-\""
/* A document can't overwrite the collector's own files, or lie outside the bundle. */
#define FILE_PATTERN \
    "^(?!(manifest|index|system)\\.json\\z)\\w[\\w.-]{0,63}\\.(json|prom|txt|log)\\z", \
        "a file name of its own that ends in .json, .prom, .txt or .log"

static const char *const variable_keys[VARIABLE_COUNT + 1] = {
    [VARIABLE_ADDRESS] = "address",
    [VARIABLE_TOKEN] = "token",
    [VARIABLE_TOKEN_FILE] = "token_file",
    [VARIABLE_LOGIN] = "basic_auth",
    [VARIABLE_CA_FILE] = "ca_file",
    [VARIABLE_CA_PATH] = "ca_path",
    [VARIABLE_CA_PEM] = "ca_pem",
    [VARIABLE_CLIENT_CERT] = "client_cert",
    [VARIABLE_CLIENT_KEY] = "client_key",
    [VARIABLE_SERVER_NAME] = "tls_server_name",
    [VARIABLE_PROXY] = "proxy",
    [VARIABLE_TLS] = "tls",
    [VARIABLE_INSECURE] = "insecure",
    [VARIABLE_VERIFY] = "verify",
    [VARIABLE_AGENT_ADDRESS] = "agent_address",
    [VARIABLE_FALLBACK_PROXY] = "fallback_proxy",
    [VARIABLE_HEADERS] = "headers",
};

static const char *const cadence_names[] = {
    [CADENCE_ONCE] = "once",
    [CADENCE_SNAPSHOT] = "snapshot",
    [CADENCE_WINDOW] = "window",
    [CADENCE_SINCE] = "since",
    NULL,
};

static enum capture read_capture(struct yaml_reader *in, const struct yaml_node *name) {
    enum capture capture = CAPTURE_AGENT;
    if (!name)
        return capture;
    AUTO(error) err = capture_parse(name->text, &capture);
    if (err)
        yaml_reader_fail(in, yaml_error(name, "%s", error_message(err)));
    return capture;
}

static struct endpoint read_endpoint(struct yaml_reader *in, const struct yaml_node *map, const char *const *keys) {
    if (!yaml_reader_map(in, map, keys))
        return (struct endpoint){0};
    return (struct endpoint){
        .path = yaml_reader_matching(in, yaml_reader_required(in, map, "path"), PATH_PATTERN),
        .needs = yaml_reader_text(in, yaml_get(map, "needs")),
        .absent = yaml_reader_regex(in, yaml_get(map, "absent")),
        .optional = yaml_reader_boolean(in, yaml_get(map, "optional")),
    };
}

static struct endpoint read_document(struct yaml_reader *in, const struct yaml_node *map) {
    struct endpoint document = read_endpoint(
        in, map, KEYS("capture", "path", "file", "when", "needs", "absent", "optional", "version", "node", "relayed"));
    document.capture = read_capture(in, yaml_reader_required(in, map, "capture"));
    if (CAPTURE_BIT(document.capture) & CAPTURE_PROFILES)
        yaml_reader_fail(in, yaml_error(map, "a document's capture is metrics, logs, host, agent or members"));
    document.file = yaml_reader_matching(in, yaml_reader_required(in, map, "file"), FILE_PATTERN);
    document.cadence = (enum cadence)yaml_reader_choice(in, yaml_get(map, "when"), cadence_names);
    document.version_at = yaml_reader_text(in, yaml_get(map, "version"));
    document.node_at = yaml_reader_text(in, yaml_get(map, "node"));
    document.relayed = yaml_reader_boolean(in, yaml_get(map, "relayed"));
    return document;
}

static void read_documents(struct yaml_reader *in, const struct yaml_node *list, struct service *service) {
    service->document_count = yaml_count(list);
    service->documents = arena_array(in->arena, struct endpoint, service->document_count);
    for (size_t i = 0; i < service->document_count && !in->error; i++) {
        const struct endpoint *document = &service->documents[i];
        service->documents[i] = read_document(in, yaml_item(list, i));
        for (const struct endpoint *other = service->documents; other < document && !in->error; other++)
            if (strcmp(other->file, document->file) == 0)
                yaml_reader_fail(in, yaml_error(yaml_item(list, i), "%s is the file of two documents", other->file));
    }
}

static void read_profiles(struct yaml_reader *in, const struct yaml_node *map, struct service *service) {
    service->profiles = read_endpoint(in, map, KEYS("path", "needs", "absent", "enable", "lacks"));
    const char *path = service->profiles.path;
    if (path && !bytes_ends_with(bytes_of(path), "/"))
        service->profiles.path = arena_printf(in->arena, "%s/", path);
    service->enable_advice = yaml_reader_text(in, yaml_get(map, "enable"));
    const struct yaml_node *lacks = yaml_get(map, "lacks");
    for (size_t i = 0; i < yaml_count(lacks); i++)
        service->missing_profiles |= CAPTURE_BIT(read_capture(in, yaml_item(lacks, i)));
    if (!path)
        service->missing_profiles = CAPTURE_PROFILES;
}

static void read_detection(struct yaml_reader *in, const struct yaml_node *root, struct service *service) {
    const struct yaml_node *ports = yaml_get(root, "ports");
    service->port_count = yaml_count(ports);
    service->ports = arena_array(in->arena, uint16_t, service->port_count);
    for (size_t i = 0; i < service->port_count; i++)
        service->ports[i] = (uint16_t)yaml_reader_number(in, yaml_item(ports, i), 1, UINT16_MAX, 0);

    /* A product that is only chosen with --service needs no `detect`. It still gets a probe, to see that it answers. */
    const struct yaml_node *probes = yaml_get(root, "detect");
    service->probe_count = MAX(yaml_count(probes), 1);
    service->probes = arena_array(in->arena, struct probe, service->probe_count);
    service->probes[0].path = service->profiles.path ? service->profiles.path : "/";
    for (size_t i = 0; i < yaml_count(probes); i++) {
        const struct yaml_node *probe = yaml_item(probes, i);
        yaml_reader_map(in, probe, KEYS("path", "match"));
        service->probes[i].path = yaml_reader_matching(in, yaml_reader_required(in, probe, "path"), PATH_PATTERN);
        service->probes[i].match = yaml_reader_regex(in, yaml_reader_required(in, probe, "match"));
    }
}

static const struct yaml_node *read_fields(struct yaml_reader *in, const struct yaml_node *map) {
    if (!map)
        return NULL;
    yaml_reader_fail(in, yaml_expect(map, YAML_MAP));
    for (size_t i = 0; i < map->count; i++)
        yaml_reader_text(in, map->items[i]);
    return map;
}

static struct member_list read_member_list(struct yaml_reader *in, const struct yaml_node *map) {
    const struct yaml_node *region = yaml_get(map, "region");
    const char *const *keys = KEYS("group", "path", "needs", "list", "only", "skip", "region", "name", "id", "host",
                                   "version", "self", "relay");
    struct member_list list = {.endpoint = read_endpoint(in, map, keys)};
    list.group = yaml_reader_matching(in, yaml_reader_required(in, map, "group"), WORD_PATTERN);
    list.list_at = yaml_reader_text(in, yaml_get(map, "list"));
    list.only = read_fields(in, yaml_get(map, "only"));
    list.skip = read_fields(in, yaml_get(map, "skip"));
    if (yaml_reader_map(in, region, KEYS("member", "own"))) {
        list.region_at = yaml_reader_text(in, yaml_reader_required(in, region, "member"));
        list.own_region_at = yaml_reader_text(in, yaml_reader_required(in, region, "own"));
    }
    list.name_at = yaml_reader_text(in, yaml_reader_required(in, map, "name"));
    list.id_at = yaml_reader_text(in, yaml_get(map, "id"));
    if (!yaml_get(map, "id"))
        list.id_at = list.name_at;
    list.host_at = yaml_reader_text(in, yaml_reader_required(in, map, "host"));
    list.version_at = yaml_reader_text(in, yaml_get(map, "version"));
    list.self_at = yaml_reader_text(in, yaml_reader_required(in, map, "self"));
    list.relay = yaml_reader_matching(in, yaml_get(map, "relay"), WORD_PATTERN);
    return list;
}

static void read_members(struct yaml_reader *in, const struct yaml_node *map, struct service *service) {
    if (!yaml_reader_map(in, map, KEYS("self", "lists", "advice")))
        return;
    const struct yaml_node *lists = yaml_reader_required(in, map, "lists");
    service->self = read_endpoint(in, yaml_reader_required(in, map, "self"), KEYS("path", "needs"));
    service->member_advice = yaml_reader_text(in, yaml_get(map, "advice"));
    service->member_list_count = yaml_count(lists);
    service->member_lists = arena_array(in->arena, struct member_list, service->member_list_count);
    for (size_t i = 0; i < service->member_list_count; i++)
        service->member_lists[i] = read_member_list(in, yaml_item(lists, i));
}

static void read_hints(struct yaml_reader *in, const struct yaml_node *list, struct service *service) {
    service->hint_count = yaml_count(list);
    service->hints = arena_array(in->arena, struct hint, service->hint_count);
    for (size_t i = 0; i < service->hint_count; i++) {
        const struct yaml_node *hint = yaml_item(list, i);
        yaml_reader_map(in, hint, KEYS("match", "say"));
        service->hints[i].match = yaml_reader_regex(in, yaml_reader_required(in, hint, "match"));
        service->hints[i].text = yaml_reader_text(in, yaml_reader_required(in, hint, "say"));
    }
}

static void read_access(struct yaml_reader *in, const struct yaml_node *root, struct service *service) {
    const struct yaml_node *environment = yaml_get(root, "environment");
    yaml_reader_map(in, environment, variable_keys);
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        service->variables[i] = yaml_reader_matching(in, yaml_get(environment, variable_keys[i]), WORD_PATTERN);

    const struct yaml_node *token = yaml_get(root, "token");
    yaml_reader_map(in, token, KEYS("header", "file", "match", "advice"));
    service->takes_token = token != NULL;
    service->token_pattern = yaml_reader_regex(in, yaml_get(token, "match"));
    service->token_header = yaml_reader_matching(in, yaml_get(token, "header"), WORD_PATTERN);
    service->token_file = yaml_reader_text(in, yaml_get(token, "file"));
    service->refusal_advice = yaml_reader_text(in, yaml_get(token, "advice"));

    const struct yaml_node *limits = yaml_get(root, "limits");
    yaml_reader_map(in, limits, KEYS("connections", "profile_seconds"));
    service->connections = yaml_reader_number(in, yaml_get(limits, "connections"), 8, 10000, DEFAULT_CONNECTIONS);
    service->max_profile_seconds =
        yaml_reader_number(in, yaml_get(limits, "profile_seconds"), 1, 3600, DEFAULT_MAX_PROFILE_SECONDS);
}

struct error *service_parse(struct arena *arena, const char *file, struct bytes source, struct service **out) {
    struct yaml_node *root = NULL;
    struct error *err = yaml_parse(arena, file, source, &root);
    if (err)
        return err;
    struct yaml_reader in = {.arena = arena};
    yaml_reader_map(&in, root,
                    KEYS("name", "rank", "fallback", "ports", "detect", "environment", "token", "limits", "profiles",
                         "log", "documents", "members", "hints", "redact"));
    struct service *service = arena_one(arena, struct service);
    *out = service;
    service->source = source;
    service->name = yaml_reader_matching(&in, yaml_reader_required(&in, root, "name"), WORD_PATTERN);
    service->rank = yaml_reader_number(&in, yaml_get(root, "rank"), 1, 1000, DEFAULT_RANK);
    service->is_fallback = yaml_reader_boolean(&in, yaml_get(root, "fallback"));
    read_profiles(&in, yaml_get(root, "profiles"), service);
    read_detection(&in, root, service);
    read_access(&in, root, service);
    service->log = read_endpoint(&in, yaml_get(root, "log"), KEYS("path", "needs", "absent", "draining"));
    service->draining = yaml_reader_regex(&in, yaml_get(yaml_get(root, "log"), "draining"));
    read_documents(&in, yaml_get(root, "documents"), service);
    read_members(&in, yaml_get(root, "members"), service);
    read_hints(&in, yaml_get(root, "hints"), service);
    service->redact = yaml_get(root, "redact");
    for (size_t i = 0; i < yaml_count(service->redact); i++)
        yaml_reader_regex(&in, yaml_item(service->redact, i));
    return in.error;
}

char *service_fill_path(const char *path, const char *placeholder, const char *value) {
    const char *found = strstr(path, placeholder);
    if (!found)
        return xstrdup(path);
    return xasprintf("%.*s%s%s", (int)(found - path), path, value, found + strlen(placeholder));
}
