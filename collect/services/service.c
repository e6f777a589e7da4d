#include "services/service.h"

#include "services/reading.h"

enum { USUAL_CONNECTIONS = 48, USUAL_LONGEST_PROFILE = 60, USUAL_RANK = 100 };

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define PATH_FORM "^/[!-~]*\\z", "a path that starts with \"/\" and has no spaces"
#define WORD_FORM "^\\w[\\w-]{0,63}\\z", "a word of letters, digits, \"_\" and \"-\""
/* The collector's own files can't be named, nor can anything outside the bundle. */
#define FILE_FORM \
    "^(?!(manifest|index|system)\\.json\\z)\\w[\\w.-]{0,63}\\.(json|prom|txt|log)\\z", \
        "a file name of its own that ends in .json, .prom, .txt or .log"

static const char *const variable_keys[VARIABLE_COUNT + 1] = {
    [VARIABLE_ADDRESS] = "address",       [VARIABLE_TOKEN] = "token",
    [VARIABLE_TOKEN_FILE] = "token_file", [VARIABLE_LOGIN] = "basic_auth",
    [VARIABLE_CA_FILE] = "ca_file",       [VARIABLE_CA_PATH] = "ca_path",
    [VARIABLE_CA_PEM] = "ca_pem",         [VARIABLE_CLIENT_CERT] = "client_cert",
    [VARIABLE_CLIENT_KEY] = "client_key", [VARIABLE_SERVER_NAME] = "tls_server_name",
    [VARIABLE_PROXY] = "proxy",           [VARIABLE_TLS] = "tls",
    [VARIABLE_INSECURE] = "insecure",     [VARIABLE_VERIFY] = "verify",
};

static const char *const cadence_names[] = {
    [CADENCE_ONCE] = "once",
    [CADENCE_SNAPSHOT] = "snapshot",
    [CADENCE_WINDOW] = "window",
    [CADENCE_SINCE] = "since",
    NULL,
};

static enum capture read_capture(struct reading *in, const struct node *name) {
    enum capture capture = CAPTURE_AGENT;
    AUTO(error) err = name ? capture_parse(name->text, &capture) : NULL;
    if (err)
        reading_fail(in, document_error(name, "%s", error_message(err)));
    return capture;
}

static struct endpoint read_endpoint(struct reading *in, const struct node *map, const char *const *keys) {
    if (!reading_map(in, map, keys))
        return (struct endpoint){0};
    return (struct endpoint){
        .path = reading_formed(in, reading_required(in, map, "path"), PATH_FORM),
        .needs = reading_text(in, document_get(map, "needs")),
        .absent = reading_regex(in, document_get(map, "absent")),
        .optional = reading_boolean(in, document_get(map, "optional")),
    };
}

static struct endpoint read_document(struct reading *in, const struct node *map) {
    struct endpoint document = read_endpoint(
        in, map, KEYS("capture", "path", "file", "when", "needs", "absent", "optional", "version", "node", "relayed"));
    document.capture = read_capture(in, reading_required(in, map, "capture"));
    if (CAPTURE_BIT(document.capture) & CAPTURE_PROFILES)
        reading_fail(in, document_error(map, "a document's capture is metrics, logs, host, agent or members"));
    document.file = reading_formed(in, reading_required(in, map, "file"), FILE_FORM);
    document.cadence = (enum cadence)reading_choice(in, document_get(map, "when"), cadence_names);
    document.version_at = reading_text(in, document_get(map, "version"));
    document.node_at = reading_text(in, document_get(map, "node"));
    document.relayed = reading_boolean(in, document_get(map, "relayed"));
    return document;
}

static void read_documents(struct reading *in, const struct node *list, struct service *service) {
    service->document_count = document_count(list);
    service->documents = arena_array(in->arena, struct endpoint, service->document_count);
    for (size_t i = 0; i < service->document_count && !in->error; i++) {
        const struct endpoint *document = &service->documents[i];
        service->documents[i] = read_document(in, document_item(list, i));
        for (const struct endpoint *other = service->documents; other < document && !in->error; other++)
            if (strcmp(other->file, document->file) == 0)
                reading_fail(in,
                             document_error(document_item(list, i), "%s is the file of two documents", other->file));
    }
}

static void read_profiles(struct reading *in, const struct node *map, struct service *service) {
    service->profiles = read_endpoint(in, map, KEYS("path", "needs", "absent", "enable", "lacks"));
    const char *path = service->profiles.path;
    if (path && !bytes_ends_with(bytes_of(path), "/"))
        service->profiles.path = arena_printf(in->arena, "%s/", path);
    service->enable = reading_text(in, document_get(map, "enable"));
    const struct node *lacks = document_get(map, "lacks");
    for (size_t i = 0; i < document_count(lacks); i++)
        service->lacks |= CAPTURE_BIT(read_capture(in, document_item(lacks, i)));
    if (!path)
        service->lacks = CAPTURE_PROFILES;
}

static void read_detection(struct reading *in, const struct node *root, struct service *service) {
    const struct node *ports = document_get(root, "ports");
    service->port_count = document_count(ports);
    service->ports = arena_array(in->arena, uint16_t, service->port_count);
    for (size_t i = 0; i < service->port_count; i++)
        service->ports[i] = (uint16_t)reading_number(in, document_item(ports, i), 1, UINT16_MAX, 0);

    /* A file that is only ever named by --service needs no probe, but the target is still tried before the run. */
    const struct node *probes = document_get(root, "detect");
    service->probe_count = MAX(document_count(probes), 1);
    service->probes = arena_array(in->arena, struct probe, service->probe_count);
    service->probes[0].path = service->profiles.path ? service->profiles.path : "/";
    for (size_t i = 0; i < document_count(probes); i++) {
        const struct node *probe = document_item(probes, i);
        reading_map(in, probe, KEYS("path", "match"));
        service->probes[i].path = reading_formed(in, reading_required(in, probe, "path"), PATH_FORM);
        service->probes[i].match = reading_regex(in, reading_required(in, probe, "match"));
    }
}

static const struct node *read_fields(struct reading *in, const struct node *map) {
    if (map)
        reading_fail(in, document_expect(map, NODE_MAP));
    for (size_t i = 0; map && i < map->count; i++)
        reading_text(in, map->items[i]);
    return map;
}

static struct roster read_roster(struct reading *in, const struct node *map) {
    const struct node *region = document_get(map, "region");
    struct roster roster = {.endpoint = read_endpoint(in, map,
                                                      KEYS("group", "path", "needs", "list", "only", "skip", "region",
                                                           "name", "id", "host", "version", "self", "relay"))};
    roster.group = reading_formed(in, reading_required(in, map, "group"), WORD_FORM);
    roster.list_at = reading_text(in, document_get(map, "list"));
    roster.only = read_fields(in, document_get(map, "only"));
    roster.skip = read_fields(in, document_get(map, "skip"));
    if (reading_map(in, region, KEYS("member", "own"))) {
        roster.region_at = reading_text(in, reading_required(in, region, "member"));
        roster.home_at = reading_text(in, reading_required(in, region, "own"));
    }
    roster.name_at = reading_text(in, reading_required(in, map, "name"));
    roster.id_at = document_get(map, "id") ? reading_text(in, document_get(map, "id")) : roster.name_at;
    roster.host_at = reading_text(in, reading_required(in, map, "host"));
    roster.version_at = reading_text(in, document_get(map, "version"));
    roster.self_at = reading_text(in, reading_required(in, map, "self"));
    roster.relay = reading_formed(in, document_get(map, "relay"), WORD_FORM);
    return roster;
}

static void read_members(struct reading *in, const struct node *map, struct service *service) {
    if (!reading_map(in, map, KEYS("self", "lists", "advice")))
        return;
    const struct node *lists = reading_required(in, map, "lists");
    service->self = read_endpoint(in, reading_required(in, map, "self"), KEYS("path", "needs"));
    service->member_advice = reading_text(in, document_get(map, "advice"));
    service->roster_count = document_count(lists);
    service->rosters = arena_array(in->arena, struct roster, service->roster_count);
    for (size_t i = 0; i < service->roster_count; i++)
        service->rosters[i] = read_roster(in, document_item(lists, i));
}

static void read_hints(struct reading *in, const struct node *list, struct service *service) {
    service->hint_count = document_count(list);
    service->hints = arena_array(in->arena, struct hint, service->hint_count);
    for (size_t i = 0; i < service->hint_count; i++) {
        const struct node *hint = document_item(list, i);
        reading_map(in, hint, KEYS("match", "say"));
        service->hints[i].match = reading_regex(in, reading_required(in, hint, "match"));
        service->hints[i].text = reading_text(in, reading_required(in, hint, "say"));
    }
}

static void read_access(struct reading *in, const struct node *root, struct service *service) {
    const struct node *environment = document_get(root, "environment");
    reading_map(in, environment, variable_keys);
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        service->variables[i] = reading_formed(in, document_get(environment, variable_keys[i]), WORD_FORM);

    const struct node *token = document_get(root, "token");
    reading_map(in, token, KEYS("header", "file", "match", "advice"));
    service->takes_token = token != NULL;
    service->token_form = reading_regex(in, document_get(token, "match"));
    service->token_header = reading_formed(in, document_get(token, "header"), WORD_FORM);
    service->token_file = reading_text(in, document_get(token, "file"));
    service->refusal_advice = reading_text(in, document_get(token, "advice"));

    const struct node *limits = document_get(root, "limits");
    reading_map(in, limits, KEYS("connections", "profile_seconds"));
    service->connections = reading_number(in, document_get(limits, "connections"), 8, 10000, USUAL_CONNECTIONS);
    service->longest_profile =
        reading_number(in, document_get(limits, "profile_seconds"), 1, 3600, USUAL_LONGEST_PROFILE);
}

struct error *service_parse(struct arena *arena, const char *file, struct bytes source, struct service **made) {
    struct node *root = NULL;
    struct error *err = document_parse(arena, file, source, &root);
    if (err)
        return err;
    struct reading in = {.arena = arena};
    reading_map(&in, root,
                KEYS("name", "rank", "fallback", "ports", "detect", "environment", "token", "limits", "profiles", "log",
                     "documents", "members", "hints", "redact"));
    struct service *service = *made = arena_one(arena, struct service);
    service->source = source;
    service->name = reading_formed(&in, reading_required(&in, root, "name"), WORD_FORM);
    service->rank = reading_number(&in, document_get(root, "rank"), 1, 1000, USUAL_RANK);
    service->fallback = reading_boolean(&in, document_get(root, "fallback"));
    read_profiles(&in, document_get(root, "profiles"), service);
    read_detection(&in, root, service);
    read_access(&in, root, service);
    service->log = read_endpoint(&in, document_get(root, "log"), KEYS("path", "needs", "absent"));
    read_documents(&in, document_get(root, "documents"), service);
    read_members(&in, document_get(root, "members"), service);
    read_hints(&in, document_get(root, "hints"), service);
    service->redact = document_get(root, "redact");
    for (size_t i = 0; i < document_count(service->redact); i++)
        reading_regex(&in, document_item(service->redact, i));
    return in.error;
}

char *service_fill_path(const char *path, const char *placeholder, const char *value) {
    const char *at = strstr(path, placeholder);
    return at ? xasprintf("%.*s%s%s", (int)(at - path), path, value, at + strlen(placeholder)) : xstrdup(path);
}
