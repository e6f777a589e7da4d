#include "fleet/kube_cluster.h"

#include <unistd.h>

#include "connect/credentials.h"
#include "fleet/kube_exec_plugin.h"

#define ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount/"

/* How often a token's file is read again, as by Kubernetes' own clients; and how early a plugin's token is renewed. */
#define RENEWAL_PERIOD MINUTE
#define RENEWAL_LEAD (10 * SECOND)

/* The API server has no limit for one client. This leaves each of 200 pods a CPU profile of its own. */
enum { DEFAULT_CONNECTIONS = 512 };

struct kube_session {
    struct kube_cluster cluster;
    const struct run_context *ctx;
    struct reporter *reporter;
    struct kubeconfig config;
    struct timer renewal;
    bool renewal_failed;
};

static struct error *read_files(const struct run_context *ctx, const char *paths, struct kubeconfig *config) {
    const struct fleet_options *options = &ctx->options->fleet;
    AUTO_VEC(const struct yaml_node *) files = {0};
    for (struct bytes rest = bytes_of(paths); rest.length;) {
        const char *path = arena_copy(ctx->arena, bytes_cut(&rest, options->kubeconfig ? '\0' : ':'));
        if (!options->kubeconfig && access(path, F_OK) != 0)
            continue;
        struct yaml_node *root = NULL;
        struct error *err = yaml_load(ctx->arena, path, &root);
        if (err)
            return err;
        vec_push(&files, root);
    }
    return files.count ? kubeconfig_read(ctx->arena, files.items, files.count, options->context, config) : NULL;
}

static struct error *read_account(struct arena *arena, struct kubeconfig *config) {
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");
    if (!host || !port)
        return error_new("no kubeconfig was found, and this is no pod; pass --kubeconfig, or set KUBECONFIG");
    if (access(ACCOUNT "token", F_OK) != 0)
        return error_new("this pod has no service account's token; set automountServiceAccountToken: true");
    config->server = arena_printf(arena, strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port);
    config->settings[SETTING_CA_FILE] = ACCOUNT "ca.crt";
    config->token_file = ACCOUNT "token";
    return credentials_read_file(arena, ACCOUNT "namespace", &config->namespace);
}

static struct error *find_config(const struct run_context *ctx, struct kubeconfig *config) {
    const struct fleet_options *options = &ctx->options->fleet;
    const char *paths = options->kubeconfig ? options->kubeconfig : getenv("KUBECONFIG");
    if (!paths || !*paths)
        paths = getenv("HOME") ? arena_printf(ctx->arena, "%s/.kube/config", getenv("HOME")) : "";
    struct error *err = read_files(ctx, paths, config);
    if (err || config->server)
        return err;
    return options->context ? error_new("--context needs a kubeconfig, and none was found; pass --kubeconfig")
                            : read_account(ctx->arena, config);
}

static struct error *run_plugin(struct kube_session *session, bool is_first, int64_t *lifetime) {
    const char **settings = session->cluster.access.settings;
    struct kube_exec_credential credential = {0};
    struct error *err = kube_exec_plugin_run(session->ctx->arena, &session->config, is_first, &credential);
    if (err)
        return err;
    settings[SETTING_TOKEN] = credential.token;
    if (credential.certificate && credential.key) {
        settings[SETTING_CLIENT_CERT_PEM] = credential.certificate;
        settings[SETTING_CLIENT_KEY_PEM] = credential.key;
    }
    /* Some give the same token again until it has expired. */
    int64_t left = credential.expires - timestamp_now();
    *lifetime = credential.expires ? MAX(left > RENEWAL_LEAD ? left - RENEWAL_LEAD : left, SECOND) : 0;
    if (credential.expires && left < 0)
        *lifetime = RENEWAL_PERIOD;
    return NULL;
}

static struct error *renew(struct kube_session *session, bool is_first) {
    const struct run_context *ctx = session->ctx;
    const struct kubeconfig *config = &session->config;
    const char **token = &session->cluster.access.settings[SETTING_TOKEN];
    int64_t lifetime = config->token_file || config->exec ? RENEWAL_PERIOD : 0;
    struct error *err = NULL;
    if (config->token_file)
        err = credentials_read_file(ctx->arena, config->token_file, token);
    else if (config->exec && !config->settings[SETTING_TOKEN])
        err = run_plugin(session, is_first, &lifetime);
    redactor_add_secret(ctx->redactor, *token);
    if (lifetime)
        loop_arm(ctx->loop, &session->renewal, loop_now() + lifetime);
    return err;
}

static void on_renewal_due(void *context) {
    struct kube_session *session = context;
    AUTO(error) err = renew(session, false);
    if (err && !session->renewal_failed)
        reporter_say(session->reporter, MESSAGE_WARNING, "the cluster's credentials were not renewed: %s",
                     error_message(err));
    session->renewal_failed = err != NULL;
}

/* As with kubectl, the options for TLS and the proxy go before the file's. */
static void apply_options(const struct options *options, const char **settings) {
    const char *const *given = options->settings;
    if (given[SETTING_CA_FILE] || given[SETTING_CA_PATH])
        settings[SETTING_CA_FILE] = settings[SETTING_CA_PEM] = NULL;
    if (given[SETTING_CLIENT_CERT])
        settings[SETTING_CLIENT_CERT_PEM] = settings[SETTING_CLIENT_KEY_PEM] = NULL;
    for (enum access_setting setting = 0; setting < SETTING_COUNT; setting++)
        if (given[setting] && setting != SETTING_TOKEN && setting != SETTING_LOGIN)
            settings[setting] = given[setting];
}

static struct error *make_access(struct kube_session *session) {
    const struct run_context *ctx = session->ctx;
    const struct kubeconfig *config = &session->config;
    struct http_access *access = &session->cluster.access;
    int64_t connections = ctx->options->fleet.connections;
    *access = (struct http_access){.headers = config->headers,
                                   .max_connections = connections ? (size_t)connections : DEFAULT_CONNECTIONS};
    memcpy(access->settings, config->settings, sizeof access->settings);
    apply_options(ctx->options, access->settings);
    redactor_add_secret(ctx->redactor, config->key_data);
    redactor_add_secret(ctx->redactor, config->settings[SETTING_TOKEN]);
    credentials_protect_login(ctx->redactor, config->settings[SETTING_LOGIN]);
    struct error *err = address_parse(ctx->arena, config->server, &access->address);
    if (err)
        return error_wrap(err, "the kubeconfig's server");
    access->tls = !access->address.scheme || strcmp(access->address.scheme, "https") == 0;
    if (access->tls)
        return renew(session, true);
    /* Nor does kubectl send them in the clear. */
    access->settings[SETTING_TOKEN] = access->settings[SETTING_LOGIN] = NULL;
    return NULL;
}

struct error *kube_cluster_open(const struct run_context *ctx, struct reporter *reporter,
                                const struct kube_cluster **opened) {
    struct kube_session *session = arena_one(ctx->arena, struct kube_session);
    *session = (struct kube_session){
        .ctx = ctx, .reporter = reporter, .renewal = {.fire = on_renewal_due, .context = session}};
    struct error *err = find_config(ctx, &session->config);
    if (err)
        return err;
    const char *namespace = ctx->options->fleet.namespace ? ctx->options->fleet.namespace : session->config.namespace;
    session->cluster.namespace = namespace ? namespace : "default";
    *opened = &session->cluster;
    return make_access(session);
}
