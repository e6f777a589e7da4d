#include "connect/credentials.h"

#include <nettle/base64.h>
#include <strings.h>
#include <unistd.h>

#include "connect/credential_policy.h"
#include "connect/json_headers.h"
#include "io/encoding.h"

enum { MAX_SECRET_BYTES = 64 << 10 };

/* The product's variables that stand in for an option. Of two for one setting, the first takes precedence. */
static const struct {
    enum variable variable;
    enum access_setting setting;
} route_variables[] = {
    {VARIABLE_CA_FILE, SETTING_CA_FILE},       {VARIABLE_CA_PATH, SETTING_CA_PATH},
    {VARIABLE_CA_PEM, SETTING_CA_PEM},         {VARIABLE_CLIENT_CERT, SETTING_CLIENT_CERT},
    {VARIABLE_CLIENT_KEY, SETTING_CLIENT_KEY}, {VARIABLE_SERVER_NAME, SETTING_SERVER_NAME},
    {VARIABLE_PROXY, SETTING_PROXY},           {VARIABLE_FALLBACK_PROXY, SETTING_PROXY},
};

static struct error *check_bytes(struct arena *arena, struct bytes text, const char **secret) {
    text = bytes_trim(encoding_skip_bom(text));
    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)text.data[i] < ' ' || text.data[i] == '\x7f')
            return error_new("it has several lines or a control character; give the secret alone, as UTF-8");
    *secret = text.length ? arena_copy(arena, text) : NULL;
    return NULL;
}

struct error *credentials_check(struct arena *arena, const char **secret) {
    if (!*secret)
        return NULL;
    return check_bytes(arena, bytes_of(*secret), secret);
}

struct error *credentials_read_file(struct arena *arena, const char *path, const char **secret) {
    AUTO(stream) in = NULL;
    struct error *err = stream_open(path, &in);
    if (err)
        return err;
    struct bytes text = stream_peek(in, MAX_SECRET_BYTES + 1);
    if (text.length > MAX_SECRET_BYTES)
        return error_new("%s: it is too large to hold only a secret", path);
    err = stream_error(in);
    if (!err)
        err = check_bytes(arena, text, secret);
    return error_wrap(err, "%s", path);
}

const char *credentials_variable(const struct service *service, enum variable variable) {
    if (!service->variables[variable])
        return NULL;
    const char *value = getenv(service->variables[variable]);
    return value && *value ? value : NULL;
}

const char *credentials_address_variable(const struct service *service) {
    if (credentials_variable(service, VARIABLE_AGENT_ADDRESS))
        return service->variables[VARIABLE_AGENT_ADDRESS];
    return service->variables[VARIABLE_ADDRESS];
}

bool credentials_is_boolean(const char *text, bool value) {
    if (value)
        return strcasecmp(text, "true") == 0 || strcasecmp(text, "t") == 0 || strcmp(text, "1") == 0;
    return strcasecmp(text, "false") == 0 || strcasecmp(text, "f") == 0 || strcmp(text, "0") == 0;
}

/* A value that is neither true nor false counts as unset. */
static bool variable_is(const struct service *service, enum variable variable, bool value) {
    const char *text = credentials_variable(service, variable);
    return text && credentials_is_boolean(text, value);
}

static bool variable_names(const struct target *target, const struct service *service, enum variable variable) {
    const char *text = credentials_variable(service, variable);
    if (!text)
        return false;
    struct address address;
    AUTO(error) err = address_parse(target->context->arena, text, &address);
    return !err && address_equal(&address, &target->access.address);
}

static bool environment_names(const struct target *target, const struct service *service) {
    return variable_names(target, service, VARIABLE_ADDRESS) || variable_names(target, service, VARIABLE_AGENT_ADDRESS);
}

/* Whether the product's environment variables were set up for some other server than this target. */
static bool environment_is_for_another(const struct target *target, const struct service *service) {
    if (!credentials_variable(service, VARIABLE_ADDRESS) && !credentials_variable(service, VARIABLE_AGENT_ADDRESS))
        return false;
    return !environment_names(target, service);
}

static struct error *add_headers(struct arena *arena, const struct service *service, struct http_access *access) {
    const char *json = credentials_variable(service, VARIABLE_HEADERS);
    if (!json)
        return NULL;
    return error_wrap(json_headers_parse(arena, json, &access->headers), "%s", service->variables[VARIABLE_HEADERS]);
}

static struct http_access route_by_relay(const struct target *target) {
    struct http_access access = target->origin.seed->access;
    access.address = target->access.address;
    return access;
}

static struct http_access route_to_pod(const struct target *target, const struct service *service) {
    const struct http_access *gateway = &target->origin.cluster->access;
    return (struct http_access){.address = target->access.address,
                                .tls = gateway->tls,
                                .token_header = service->token_header,
                                .max_connections = gateway->max_connections,
                                .gateway = gateway};
}

static void apply_variables(struct http_access *access, const struct service *service, const char *const *given) {
    for (size_t i = 0; i < COUNT_OF(route_variables); i++)
        if (!access->settings[route_variables[i].setting])
            access->settings[route_variables[i].setting] = credentials_variable(service, route_variables[i].variable);
    if (given[SETTING_CA_FILE] || given[SETTING_CA_PATH])
        access->settings[SETTING_CA_PEM] = NULL;
    if (variable_is(service, VARIABLE_INSECURE, true) || variable_is(service, VARIABLE_VERIFY, false))
        access->settings[SETTING_INSECURE] = "";
}

static bool uses_tls(const struct target *target, const struct service *service) {
    const struct address *address = &target->access.address;
    if (address->scheme)
        return strcmp(address->scheme, "https") == 0;
    if (address->socket_path)
        return false;
    const char *const *given = target->context->options->settings;
    if (given[SETTING_CA_FILE] || given[SETTING_CA_PATH] || given[SETTING_CLIENT_CERT] || given[SETTING_SERVER_NAME])
        return true;
    return variable_is(service, VARIABLE_TLS, true) && !environment_is_for_another(target, service);
}

struct http_access credentials_route(const struct target *target, const struct service *service) {
    if (target->origin.pod)
        return route_to_pod(target, service);
    if (target->origin.relayed)
        return route_by_relay(target);
    const struct options *options = target->context->options;
    int64_t connections = options->fleet.connections ? options->fleet.connections : service->connections;
    struct http_access access = {
        .address = target->access.address,
        .tls = uses_tls(target, service),
        .token_header = service->token_header,
        .max_connections = (size_t)connections,
    };
    memcpy(access.settings, options->settings, sizeof access.settings);
    access.settings[SETTING_TOKEN] = NULL;
    access.settings[SETTING_LOGIN] = NULL;
    apply_variables(&access, service, options->settings);
    if (environment_names(target, service))
        error_free(add_headers(target->context->arena, service, &access)); /* credentials_add_all reports it */
    return access;
}

static void add_given_token(const struct target *target, struct http_access *access) {
    access->settings[SETTING_TOKEN] = target->context->options->settings[SETTING_TOKEN];
    /* Behind an API server the token is the cluster's. In any header but Authorization it would reach the pod. */
    if (access->settings[SETTING_TOKEN] && address_is_behind_kubernetes(&access->address))
        access->token_header = NULL;
}

bool credentials_add_given(const struct target_list *targets, const struct target *target, struct http_access *access) {
    const char *login = target->context->options->settings[SETTING_LOGIN];
    if (credential_policy_allows_probes(targets, target))
        add_given_token(target, access);
    access->settings[SETTING_LOGIN] = access->address.login ? access->address.login : login;
    return access->settings[SETTING_TOKEN] || access->settings[SETTING_LOGIN];
}

/* Reads the product's default token file, such as ~/.vault-token, if there is one. */
static struct error *read_default_token_file(struct arena *arena, const char *path, const char **token) {
    if (!path)
        return NULL;
    if (bytes_starts_with(bytes_of(path), "~/")) {
        const char *home = getenv("HOME");
        if (!home)
            return NULL;
        path = arena_printf(arena, "%s%s", home, path + 1);
    }
    if (access(path, R_OK) != 0)
        return NULL;
    return credentials_read_file(arena, path, token);
}

/* The token file's variable takes precedence over the token's, as it does in Consul's client. */
static struct error *find_product_token(struct arena *arena, const struct service *service, const char **token) {
    const char *path = credentials_variable(service, VARIABLE_TOKEN_FILE);
    if (path)
        return error_wrap(credentials_read_file(arena, path, token), "%s", service->variables[VARIABLE_TOKEN_FILE]);
    *token = credentials_variable(service, VARIABLE_TOKEN);
    if (*token)
        return error_wrap(credentials_check(arena, token), "%s", service->variables[VARIABLE_TOKEN]);
    return read_default_token_file(arena, service->token_file, token);
}

/* Whoever joins a cluster chooses the address that it is listed under. So a member gets its seed's credentials only if
 * the seed relays its requests, or if it has a certificate from the user's own CA. */
static void add_for_member(struct target *target) {
    const char *const *seed_settings = target->origin.seed->access.settings;
    const char **settings = target->access.settings;
    bool has_ca = settings[SETTING_CA_FILE] || settings[SETTING_CA_PATH] || settings[SETTING_CA_PEM];
    bool is_proven = target->origin.relayed || (target->access.tls && has_ca && !settings[SETTING_INSECURE]);
    target->token_withheld_reason = target->origin.seed->token_withheld_reason;
    if (is_proven || target->context->options->fleet.trust_discovered) {
        settings[SETTING_TOKEN] = seed_settings[SETTING_TOKEN];
        settings[SETTING_LOGIN] = seed_settings[SETTING_LOGIN];
    } else {
        target->token_needs_trust = seed_settings[SETTING_TOKEN] || seed_settings[SETTING_LOGIN];
    }
}

/* Any pod can have the labels and pose as any product, so a token needs --trust-discovered. The cluster's own token is
 * never sent to a pod. */
static void add_for_pod(struct target *target) {
    const struct options *options = target->context->options;
    const char *token = options->settings[SETTING_TOKEN];
    const char *cluster_token = target->access.gateway->settings[SETTING_TOKEN];
    if (!token || (cluster_token && strcmp(token, cluster_token) == 0))
        return;
    target->token_needs_trust = !options->fleet.trust_discovered;
    target->access.settings[SETTING_TOKEN] = options->fleet.trust_discovered ? token : NULL;
}

static void add_given(const struct target_list *targets, struct target *target) {
    const char *const *given = target->context->options->settings;
    struct http_access *access = &target->access;
    if (given[SETTING_TOKEN] && !address_is_behind_kubernetes(&access->address))
        target->token_withheld_reason = credential_policy_token_objection(targets, target);
    if (!target->token_withheld_reason)
        add_given_token(target, access);
    access->settings[SETTING_LOGIN] = access->address.login;
    if (!access->address.login && credential_policy_allows_login(targets, target))
        access->settings[SETTING_LOGIN] = given[SETTING_LOGIN];
}

static struct error *add_from_product(struct target *target) {
    const struct service *service = target->service;
    const char **settings = target->access.settings;
    struct arena *arena = target->context->arena;
    if (environment_is_for_another(target, service)) {
        if (!settings[SETTING_TOKEN] && !target->token_withheld_reason)
            target->token_withheld_reason =
                arena_printf(arena, "%s names another address", credentials_address_variable(service));
        return NULL;
    }
    struct error *err = target->named_by_user ? add_headers(arena, service, &target->access) : NULL;
    if (err)
        return err;
    if (!settings[SETTING_LOGIN])
        settings[SETTING_LOGIN] = credentials_variable(service, VARIABLE_LOGIN);
    if (settings[SETTING_TOKEN])
        return NULL;
    err = find_product_token(arena, service, &settings[SETTING_TOKEN]);
    if (settings[SETTING_TOKEN])
        target->token_withheld_reason = NULL;
    return err;
}

static bool is_socket_trusted(const void *target) {
    return credential_policy_trusts_socket(target);
}

/* For a target that was found on a default port. Its service can exit and leave the port to anyone, so the check is
 * repeated for each new connection. */
static void restrict_to_trusted_listener(const struct target_list *targets, struct target *target) {
    struct http_access *access = &target->access;
    if (!access->settings[SETTING_TOKEN] && !access->settings[SETTING_LOGIN])
        return;
    if (credential_policy_trusts_listener(target)) {
        access->may_connect = is_socket_trusted;
        access->may_connect_context = target;
        return;
    }
    credentials_protect(targets, target);
    access->settings[SETTING_TOKEN] = NULL;
    access->settings[SETTING_LOGIN] = NULL;
    target->token_withheld_reason =
        arena_printf(target->context->arena, "the port belongs to another user; if you trust it, name %s as the target",
                     access->address.display);
    reporter_say(target->reporter, MESSAGE_INFO, "the token is not sent, because %s", target->token_withheld_reason);
}

struct error *credentials_add_all(const struct target_list *targets, struct target *target) {
    if (target->origin.pod) {
        add_for_pod(target);
        return NULL;
    }
    if (target->origin.seed) {
        add_for_member(target);
        return NULL;
    }
    target->token_withheld_reason = NULL;
    add_given(targets, target);
    struct error *err = add_from_product(target);
    if (!err && !target->named_by_user)
        restrict_to_trusted_listener(targets, target);
    return err;
}

void credentials_protect_login(struct redactor *redactor, const char *login) {
    if (!login)
        return;
    const char *colon = strchr(login, ':');
    if (colon)
        redactor_add_secret(redactor, colon + 1);
    /* A server that echoes a request shows the login in base64, as it was sent. */
    AUTO_FREE char *encoded = xcalloc(BASE64_ENCODE_RAW_LENGTH(strlen(login)) + 1, 1);
    base64_encode_raw(encoded, strlen(login), (const uint8_t *)login);
    redactor_add_secret(redactor, encoded);
}

/* The secrets that belong to no one target. */
static void protect_shared_secrets(const struct target_list *targets) {
    struct redactor *redactor = targets->context->redactor;
    const char *const *given = targets->context->options->settings;
    redactor_add_secret(redactor, given[SETTING_TOKEN]);
    credentials_protect_login(redactor, given[SETTING_LOGIN]);
    for (size_t i = 0; i < targets->catalog->count; i++) {
        const struct service *service = targets->catalog->services[i];
        redactor_add_secret(redactor, credentials_variable(service, VARIABLE_TOKEN));
        credentials_protect_login(redactor, credentials_variable(service, VARIABLE_LOGIN));
        json_headers_protect(redactor, credentials_variable(service, VARIABLE_HEADERS));
    }
}

void credentials_protect(const struct target_list *targets, struct target *target) {
    struct redactor *redactor = targets->context->redactor;
    redactor_add_secret(redactor, target->access.settings[SETTING_TOKEN]);
    credentials_protect_login(redactor, target->access.settings[SETTING_LOGIN]);
    if (target == targets->items[0])
        protect_shared_secrets(targets);
}
