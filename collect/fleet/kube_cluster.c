#include "fleet/kube_cluster.h"

#include <unistd.h>

#include "connect/credentials.h"
#include "fleet/kube_exec_plugin.h"

#define SERVICE_ACCOUNT_DIR "/var/run/secrets/kubernetes.io/serviceaccount/"

/* How often a token file is read again. Kubernetes' own clients use the same period. */
#define RENEWAL_PERIOD MINUTE

/* How long before its expiry a plugin's token is renewed. */
#define RENEWAL_MARGIN (10 * SECOND)

/* From this long before the expiry, requests wait for a running plugin, as they might arrive too late. */
#define EXPIRY_MARGIN (2 * SECOND)

/* The API server has no per-client limit. This is enough for 200 pods to stream a CPU profile each. */
enum { DEFAULT_CONNECTIONS = 512 };

struct kube_session {
    struct kube_cluster cluster;
    const struct run_context *ctx;
    struct reporter *reporter;
    struct kubeconfig config;
    struct kube_exec_plugin *plugin; /* while it runs */
    int64_t expires;                 /* when the plugin's last credential does; 0 for never */
    struct timer renewal;            /* starts the next renewal, or polls the plugin */
    bool renewal_failed;
};

/* --kubeconfig names one file, which must exist. $KUBECONFIG is a colon-separated list, whose files are optional. */
static struct error *read_files(const struct run_context *ctx, const char *paths, struct kubeconfig *config) {
    const struct fleet_options *options = &ctx->options->fleet;
    char separator = options->kubeconfig ? '\0' : ':';
    AUTO_VEC(const struct yaml_node *) files = {0};
    struct bytes rest = bytes_of(paths);
    while (rest.length) {
        const char *path = arena_copy(ctx->arena, bytes_cut(&rest, separator));
        if (!options->kubeconfig && access(path, F_OK) != 0)
            continue;
        struct yaml_node *root = NULL;
        struct error *err = yaml_load(ctx->arena, path, &root);
        if (err)
            return err;
        vec_push(&files, root);
    }
    if (files.count == 0)
        return NULL;
    return kubeconfig_read(ctx->arena, files.items, files.count, options->context, config);
}

static struct error *read_service_account(struct arena *arena, struct kubeconfig *config) {
    const char *host = getenv("KUBERNETES_SERVICE_HOST");
    const char *port = getenv("KUBERNETES_SERVICE_PORT");
    if (!host || !port)
        return error_new("no kubeconfig was found, and this is no pod; pass --kubeconfig, or set KUBECONFIG");
    if (access(SERVICE_ACCOUNT_DIR "token", F_OK) != 0)
        return error_new("this pod has no service account's token; set automountServiceAccountToken: true");
    if (strchr(host, ':'))
        host = arena_printf(arena, "[%s]", host);
    config->server = arena_printf(arena, "https://%s:%s", host, port);
    config->settings[SETTING_CA_FILE] = SERVICE_ACCOUNT_DIR "ca.crt";
    config->token_file = SERVICE_ACCOUNT_DIR "token";
    return credentials_read_file(arena, SERVICE_ACCOUNT_DIR "namespace", &config->namespace);
}

static const char *kubeconfig_paths(const struct run_context *ctx) {
    const char *paths = ctx->options->fleet.kubeconfig;
    if (!paths)
        paths = getenv("KUBECONFIG");
    if (paths && *paths)
        return paths;
    const char *home = getenv("HOME");
    if (!home)
        return "";
    return arena_printf(ctx->arena, "%s/.kube/config", home);
}

static struct error *find_config(const struct run_context *ctx, struct kubeconfig *config) {
    struct error *err = read_files(ctx, kubeconfig_paths(ctx), config);
    if (err || config->server)
        return err;
    if (ctx->options->fleet.context)
        return error_new("--context needs a kubeconfig, and none was found; pass --kubeconfig");
    return read_service_account(ctx->arena, config);
}

/* Returns how long to wait before the plugin is run again. */
static int64_t renewal_delay(int64_t expires) {
    int64_t left = expires - timestamp_now();
    if (left < 0)
        return RENEWAL_PERIOD;
    /* Some plugins return the same token until it has expired, so within the margin we wait for the expiry. */
    if (left > RENEWAL_MARGIN)
        left -= RENEWAL_MARGIN;
    return MAX(left, SECOND);
}

static void schedule_renewal(struct kube_session *session, int64_t delay) {
    loop_arm(session->ctx->loop, &session->renewal, loop_now() + delay);
}

static struct error *read_token_file(struct kube_session *session) {
    const char **token = &session->cluster.access.settings[SETTING_TOKEN];
    struct error *err = credentials_read_file(session->ctx->arena, session->config.token_file, token);
    redactor_add_secret(session->ctx->redactor, *token);
    schedule_renewal(session, RENEWAL_PERIOD);
    return err;
}

/* Waits for the plugin, takes its credential, and schedules the next renewal. */
static struct error *finish_plugin(struct kube_session *session) {
    struct kube_exec_credential credential = {0};
    struct error *err = kube_exec_plugin_finish(TAKE(session->plugin), session->ctx->arena, &credential);
    if (err) {
        schedule_renewal(session, RENEWAL_PERIOD);
        return err;
    }
    const char **settings = session->cluster.access.settings;
    settings[SETTING_TOKEN] = credential.token;
    redactor_add_secret(session->ctx->redactor, credential.token);
    if (credential.certificate && credential.key) {
        settings[SETTING_CLIENT_CERT_PEM] = credential.certificate;
        settings[SETTING_CLIENT_KEY_PEM] = credential.key;
    }
    session->expires = credential.expires;
    if (credential.expires)
        schedule_renewal(session, renewal_delay(credential.expires));
    return NULL;
}

/* The first load comes before the run, so it may wait for the plugin. */
static struct error *load_credentials(struct kube_session *session) {
    const struct kubeconfig *config = &session->config;
    if (config->token_file)
        return read_token_file(session);
    if (!config->exec || config->settings[SETTING_TOKEN])
        return NULL;
    struct error *err = kube_exec_plugin_start(config, true, &session->plugin);
    if (err)
        return err;
    return finish_plugin(session);
}

/* Takes ownership of `err`. Only the first of several failures in a row is reported. */
static void report_renewal(struct kube_session *session, struct error *err) {
    if (err && !session->renewal_failed)
        reporter_say(session->reporter, MESSAGE_WARNING, "the cluster's credentials were not renewed: %s",
                     error_message(err));
    session->renewal_failed = err != NULL;
    error_free(err);
}

/* Requests use the old credential for as long as it is valid, and then wait for the new one. */
static void poll_plugin(struct kube_session *session) {
    struct http_client *client = session->ctx->client;
    if (kube_exec_plugin_poll(session->plugin)) {
        report_renewal(session, finish_plugin(session));
        http_client_set_paused(client, &session->cluster.access, false);
        return;
    }
    if (timestamp_now() >= session->expires - EXPIRY_MARGIN)
        http_client_set_paused(client, &session->cluster.access, true);
    schedule_renewal(session, KUBE_EXEC_PLUGIN_POLL_PERIOD);
}

static void on_renewal_due(void *context) {
    struct kube_session *session = context;
    if (session->config.token_file) {
        report_renewal(session, read_token_file(session));
        return;
    }
    if (!session->plugin) {
        struct error *err = kube_exec_plugin_start(&session->config, false, &session->plugin);
        if (err) {
            report_renewal(session, err);
            schedule_renewal(session, RENEWAL_PERIOD);
            return;
        }
    }
    poll_plugin(session);
}

/* A plugin that outlasts the run gets the rest of its time, as it may be writing its token cache. */
static void wait_for_plugin(void *context) {
    struct kube_session *session = context;
    if (!session->plugin)
        return;
    AUTO(arena) scratch = arena_new();
    struct kube_exec_credential unused;
    error_free(kube_exec_plugin_finish(session->plugin, scratch, &unused));
}

/* As with kubectl, the TLS and proxy options override the kubeconfig. The token and login are for the pods. */
static void apply_options(const struct options *options, const char **settings) {
    const char *const *overrides = options->settings;
    if (overrides[SETTING_CA_FILE] || overrides[SETTING_CA_PATH]) {
        settings[SETTING_CA_FILE] = NULL;
        settings[SETTING_CA_PEM] = NULL;
    }
    if (overrides[SETTING_CLIENT_CERT]) {
        settings[SETTING_CLIENT_CERT_PEM] = NULL;
        settings[SETTING_CLIENT_KEY_PEM] = NULL;
    }
    for (enum access_setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (overrides[setting] && setting != SETTING_TOKEN && setting != SETTING_LOGIN)
            settings[setting] = overrides[setting];
    }
}

static struct error *make_access(struct kube_session *session) {
    const struct run_context *ctx = session->ctx;
    const struct kubeconfig *config = &session->config;
    struct http_access *access = &session->cluster.access;
    *access = (struct http_access){.headers = config->headers, .max_connections = DEFAULT_CONNECTIONS};
    if (ctx->options->fleet.connections)
        access->max_connections = (size_t)ctx->options->fleet.connections;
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
        return load_credentials(session);
    /* Like kubectl, send no credentials without TLS. */
    access->settings[SETTING_TOKEN] = NULL;
    access->settings[SETTING_LOGIN] = NULL;
    return NULL;
}

struct error *kube_cluster_open(const struct run_context *ctx, struct reporter *reporter,
                                const struct kube_cluster **opened) {
    struct kube_session *session = arena_one(ctx->arena, struct kube_session);
    *session = (struct kube_session){
        .ctx = ctx, .reporter = reporter, .renewal = {.fire = on_renewal_due, .context = session}};
    arena_defer(ctx->arena, wait_for_plugin, session);
    struct error *err = find_config(ctx, &session->config);
    if (err)
        return err;
    if (ctx->options->fleet.namespace)
        session->cluster.namespace = ctx->options->fleet.namespace;
    else if (session->config.namespace)
        session->cluster.namespace = session->config.namespace;
    else
        session->cluster.namespace = "default";
    *opened = &session->cluster;
    return make_access(session);
}
