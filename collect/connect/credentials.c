#include "connect/credentials.h"

#include <nettle/base64.h>
#include <strings.h>
#include <unistd.h>

#include "connect/credential_policy.h"
#include "io/encoding.h"

enum { LONGEST_SECRET = 64 << 10 };

static const struct {
    enum variable variable;
    enum access_setting setting;
} route_variables[] = {
    {VARIABLE_CA_FILE, SETTING_CA_FILE},       {VARIABLE_CA_PATH, SETTING_CA_PATH},
    {VARIABLE_CA_PEM, SETTING_CA_PEM},         {VARIABLE_CLIENT_CERT, SETTING_CLIENT_CERT},
    {VARIABLE_CLIENT_KEY, SETTING_CLIENT_KEY}, {VARIABLE_SERVER_NAME, SETTING_SERVER_NAME},
    {VARIABLE_PROXY, SETTING_PROXY},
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
    return *secret ? check_bytes(arena, bytes_of(*secret), secret) : NULL;
}

struct error *credentials_read_file(struct arena *arena, const char *path, const char **secret) {
    AUTO(stream) in = NULL;
    struct error *err = stream_open(path, &in);
    if (err)
        return err;
    struct bytes text = stream_peek(in, LONGEST_SECRET + 1);
    if (text.length > LONGEST_SECRET)
        err = error_new("it is too large to hold only a secret");
    else if (!(err = stream_error(in)))
        err = check_bytes(arena, text, secret);
    return error_wrap(err, "%s", path);
}

const char *credentials_variable(const struct service *service, enum variable variable) {
    const char *value = service->variables[variable] ? getenv(service->variables[variable]) : NULL;
    return value && *value ? value : NULL;
}

bool credentials_is_boolean(const char *text, bool truth) {
    return strcasecmp(text, truth ? "true" : "false") == 0 || strcasecmp(text, truth ? "t" : "f") == 0 ||
           strcmp(text, truth ? "1" : "0") == 0;
}

/* What is neither true nor false counts as not said. */
static bool says(const struct service *service, enum variable variable, bool truth) {
    const char *value = credentials_variable(service, variable);
    return value && credentials_is_boolean(value, truth);
}

static bool asks_for_tls(const char *const *settings) {
    return settings[SETTING_CA_FILE] || settings[SETTING_CA_PATH] || settings[SETTING_CLIENT_CERT] ||
           settings[SETTING_SERVER_NAME];
}

/* Whether the product's environment was set up for some other server than this one. */
static bool is_for_another(const struct target *target, const struct service *service) {
    const char *text = credentials_variable(service, VARIABLE_ADDRESS);
    if (!text)
        return false;
    struct address address;
    AUTO(error) err = address_parse(target->context->arena, text, &address);
    return err || !address_equal(&address, &target->access.address);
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

struct http_access credentials_route(const struct target *target, const struct service *service) {
    if (target->origin.pod)
        return route_to_pod(target, service);
    if (target->origin.relayed)
        return route_by_relay(target);
    int64_t connections = target->context->options->fleet.connections;
    const char *const *given = target->context->options->settings;
    struct http_access access = {.address = target->access.address,
                                 .token_header = service->token_header,
                                 .max_connections = (size_t)(connections ? connections : service->connections)};
    memcpy(access.settings, given, sizeof access.settings);
    access.settings[SETTING_TOKEN] = access.settings[SETTING_LOGIN] = NULL;
    for (size_t i = 0; i < COUNT_OF(route_variables); i++)
        if (!given[route_variables[i].setting])
            access.settings[route_variables[i].setting] = credentials_variable(service, route_variables[i].variable);
    if (given[SETTING_CA_FILE] || given[SETTING_CA_PATH])
        access.settings[SETTING_CA_PEM] = NULL;
    if (says(service, VARIABLE_INSECURE, true) || says(service, VARIABLE_VERIFY, false))
        access.settings[SETTING_INSECURE] = "";

    const char *scheme = access.address.scheme;
    bool implied = asks_for_tls(given) || (says(service, VARIABLE_TLS, true) && !is_for_another(target, service));
    access.tls = scheme ? strcmp(scheme, "https") == 0 : implied && !access.address.socket_path;
    return access;
}

static void add_given_token(const struct target *target, struct http_access *access) {
    access->settings[SETTING_TOKEN] = target->context->options->settings[SETTING_TOKEN];
    /* There the token is the cluster's, and in any other header it would be passed on to the pod. */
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

/* The file goes before the variable, as it does in Consul's client. */
static struct error *find_product_token(struct arena *arena, const struct service *service, const char **token) {
    const char *file = credentials_variable(service, VARIABLE_TOKEN_FILE);
    if (file)
        return error_wrap(credentials_read_file(arena, file, token), "%s", service->variables[VARIABLE_TOKEN_FILE]);
    if ((*token = credentials_variable(service, VARIABLE_TOKEN)))
        return error_wrap(credentials_check(arena, token), "%s", service->variables[VARIABLE_TOKEN]);
    file = service->token_file;
    if (file && bytes_starts_with(bytes_of(file), "~/"))
        file = getenv("HOME") ? arena_printf(arena, "%s%s", getenv("HOME"), file + 1) : NULL;
    return file && access(file, R_OK) == 0 ? credentials_read_file(arena, file, token) : NULL;
}

/* Whoever joins a cluster chooses the address that it is listed under. A certificate from the user's own CA proves it.
 */
static void add_for_member(struct target *target) {
    const char *const *held = target->origin.seed->access.settings;
    const char **settings = target->access.settings;
    bool has_ca = settings[SETTING_CA_FILE] || settings[SETTING_CA_PATH] || settings[SETTING_CA_PEM];
    bool is_proven = target->origin.relayed || (target->access.tls && has_ca && !settings[SETTING_INSECURE]);
    target->token_withheld_reason = target->origin.seed->token_withheld_reason;
    if (is_proven || target->context->options->fleet.trust_discovered) {
        settings[SETTING_TOKEN] = held[SETTING_TOKEN];
        settings[SETTING_LOGIN] = held[SETTING_LOGIN];
    } else {
        target->token_needs_trust = held[SETTING_TOKEN] || held[SETTING_LOGIN];
    }
}

/* Any pod can bear the labels and pass for any product. The cluster's own token is never a pod's. */
static void add_for_pod(struct target *target) {
    const char *token = target->context->options->settings[SETTING_TOKEN];
    const char *clusters = target->access.gateway->settings[SETTING_TOKEN];
    if (!token || (clusters && strcmp(token, clusters) == 0))
        return;
    target->token_needs_trust = !target->context->options->fleet.trust_discovered;
    target->access.settings[SETTING_TOKEN] = target->token_needs_trust ? NULL : token;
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
    if (is_for_another(target, service)) {
        if (!settings[SETTING_TOKEN] && !target->token_withheld_reason)
            target->token_withheld_reason =
                arena_printf(arena, "%s names another address", service->variables[VARIABLE_ADDRESS]);
        return NULL;
    }
    if (!settings[SETTING_LOGIN])
        settings[SETTING_LOGIN] = credentials_variable(service, VARIABLE_LOGIN);
    if (settings[SETTING_TOKEN])
        return NULL;
    struct error *err = find_product_token(arena, service, &settings[SETTING_TOKEN]);
    if (settings[SETTING_TOKEN])
        target->token_withheld_reason = NULL;
    return err;
}

static bool is_socket_trusted(const void *target) {
    return credential_policy_trusts_socket(target);
}

/* For a target that was found on a usual port. Its service can end and leave the port to anyone, so the check is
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
    access->settings[SETTING_TOKEN] = access->settings[SETTING_LOGIN] = NULL;
    target->token_withheld_reason =
        arena_printf(target->context->arena, "the port belongs to another user; if you trust it, name %s as the target",
                     access->address.display);
    reporter_say(target->reporter, MESSAGE_INFO, "the token is not sent, because %s", target->token_withheld_reason);
}

struct error *credentials_add_all(const struct target_list *targets, struct target *target) {
    if (target_is_discovered(target)) {
        (target->origin.pod ? add_for_pod : add_for_member)(target);
        return NULL;
    }
    target->token_withheld_reason = NULL;
    add_given(targets, target);
    struct error *err = add_from_product(target);
    if (!err && !target->named_by_user)
        restrict_to_trusted_listener(targets, target);
    return err;
}

/* A server that echoes a request shows the login as it was sent. */
void credentials_protect_login(struct redactor *redactor, const char *login) {
    if (!login)
        return;
    const char *colon = strchr(login, ':');
    redactor_add_secret(redactor, colon ? colon + 1 : NULL);
    AUTO_FREE char *encoded = xcalloc(BASE64_ENCODE_RAW_LENGTH(strlen(login)) + 1, 1);
    base64_encode_raw(encoded, strlen(login), (const uint8_t *)login);
    redactor_add_secret(redactor, encoded);
}

void credentials_protect(const struct target_list *targets, struct target *target) {
    redactor_add_secret(targets->context->redactor, target->access.settings[SETTING_TOKEN]);
    credentials_protect_login(targets->context->redactor, target->access.settings[SETTING_LOGIN]);
    if (target != targets->items[0])
        return;
    redactor_add_secret(targets->context->redactor, targets->context->options->settings[SETTING_TOKEN]);
    credentials_protect_login(targets->context->redactor, targets->context->options->settings[SETTING_LOGIN]);
    for (size_t i = 0; i < targets->catalog->count; i++) {
        redactor_add_secret(targets->context->redactor,
                            credentials_variable(targets->catalog->services[i], VARIABLE_TOKEN));
        credentials_protect_login(targets->context->redactor,
                                  credentials_variable(targets->catalog->services[i], VARIABLE_LOGIN));
    }
}
