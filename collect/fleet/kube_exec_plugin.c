#include "fleet/kube_exec_plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fixed_limits.h"
#include "base/units.h"
#include "connect/credentials.h"
#include "os/fd.h"
#include "os/spawn.h"

/* The first run may wait for a person to log in through a browser. */
#define LOGIN_TIMEOUT (5 * MINUTE)
#define RENEWAL_TIMEOUT (15 * SECOND)

struct kube_exec_plugin {
    const char *name;
    pid_t pid;
    int status; /* from waitpid */
    int64_t timeout, deadline;
    struct pollfd input; /* at the end of the pipe it is closed and set to -1, which poll ignores */
    struct buffer output;
    bool has_ended;
    struct error *error; /* why it was killed */
};

/* An unquoted scalar may be a number, a boolean or null. */
static cJSON *scalar_to_json(const struct yaml_node *node) {
    if (!node->quoted) {
        cJSON *literal = cJSON_ParseWithOpts(node->text, NULL, true);
        if (literal)
            return literal;
    }
    return json_new_text(bytes_of(node->text));
}

static cJSON *node_to_json(const struct yaml_node *node) {
    if (node->type == YAML_SCALAR)
        return scalar_to_json(node);
    cJSON *json = node->type == YAML_MAP ? cJSON_CreateObject() : cJSON_CreateArray();
    for (size_t i = 0; i < node->count; i++) {
        cJSON *item = node_to_json(node->items[i]);
        if (node->type == YAML_MAP)
            cJSON_AddItemToObject(json, node->keys[i]->text, item);
        else
            cJSON_AddItemToArray(json, item);
    }
    return json;
}

static void add_if_set(cJSON *object, const char *key, const char *text) {
    if (text)
        json_add_text(object, key, text);
}

static void describe_cluster(cJSON *cluster, const struct kubeconfig *config) {
    add_if_set(cluster, "server", config->server);
    add_if_set(cluster, "certificate-authority-data", config->ca_data);
    add_if_set(cluster, "tls-server-name", config->settings[SETTING_SERVER_NAME]);
    add_if_set(cluster, "proxy-url", config->settings[SETTING_PROXY]);
    cJSON_AddBoolToObject(cluster, "insecure-skip-tls-verify", config->settings[SETTING_INSECURE] != NULL);
    if (config->exec_extension)
        cJSON_AddItemToObject(cluster, "config", node_to_json(config->exec_extension));
}

static const char *exec_info(struct arena *arena, const struct kubeconfig *config, bool interactive) {
    AUTO(cJSON) info = cJSON_CreateObject();
    json_add_text(info, "kind", "ExecCredential");
    json_add_text(info, "apiVersion", config->exec->api_version);
    cJSON *spec = cJSON_AddObjectToObject(info, "spec");
    cJSON_AddBoolToObject(spec, "interactive", interactive);
    if (config->exec->wants_cluster)
        describe_cluster(cJSON_AddObjectToObject(spec, "cluster"), config);
    AUTO_FREE char *text = alloc_check(cJSON_PrintUnformatted(info));
    return arena_printf(arena, "KUBERNETES_EXEC_INFO=%s", text);
}

/* Returns our environment, overridden by the kubeconfig's variables and then by KUBERNETES_EXEC_INFO. */
static char **make_environment(struct arena *arena, const struct kubeconfig *config, bool interactive) {
    const char *const info[] = {exec_info(arena, config, interactive), NULL};
    const char *const *const layers[] = {(const char *const *)environ, config->exec->environment, info};
    AUTO(interner) names = interner_new();
    AUTO_VEC(char *) variables = {0};
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        for (const char *const *variable = layers[i]; *variable; variable++) {
            struct bytes name = {*variable, strcspn(*variable, "=")};
            *vec_at(&variables, interner_add(names, name)) = (char *)*variable;
        }
    }
    vec_push(&variables, NULL);
    return arena_copy_vec(arena, &variables);
}

/* Returns an errno, or 0. */
static int spawn(const struct kubeconfig *config, bool interactive, int output_fd, pid_t *pid) {
    AUTO(arena) scratch = arena_new();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    if (!interactive)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    char *const *arguments = (char *const *)config->exec->arguments;
    char **environment = make_environment(scratch, config, interactive);
    int errnum = spawn_with_default_signals(pid, arguments, environment, &actions, 0);
    posix_spawn_file_actions_destroy(&actions);
    return errnum;
}

static bool is_too_long(const struct buffer *output) {
    return output->length > MAX_COLLECTED_YAML_BYTES;
}

static struct error *wrap_error(struct error *err, const char *name) {
    return error_wrap(err, "the kubeconfig's plugin %s", name);
}

struct error *kube_exec_plugin_start(const struct kubeconfig *config, bool may_prompt,
                                     struct kube_exec_plugin **plugin) {
    const char *name = config->exec->arguments[0];
    int pipe_fds[2];
    if (pipe2(pipe_fds, O_CLOEXEC) != 0)
        return wrap_error(error_from_errno(errno, "it can't be run"), name);
    AUTO_CLOSE int read_fd = pipe_fds[0];
    bool interactive = may_prompt && config->exec->may_prompt && isatty(STDIN_FILENO);
    pid_t pid = 0;
    int errnum = spawn(config, interactive, pipe_fds[1], &pid);
    close(pipe_fds[1]);
    if (errnum) {
        const char *hint = config->exec->install_hint;
        if (!hint)
            hint = "install it, or check PATH";
        return wrap_error(error_new("it can't be run (%s); %s", strerror(errnum), hint), name);
    }
    int64_t timeout = may_prompt ? LOGIN_TIMEOUT : RENEWAL_TIMEOUT;
    *plugin = xmalloc(sizeof **plugin);
    **plugin = (struct kube_exec_plugin){
        .name = name,
        .pid = pid,
        .timeout = timeout,
        .deadline = loop_now() + timeout,
        .input = {.fd = fd_take(&read_fd), .events = POLLIN},
    };
    return NULL;
}

static void read_available(struct kube_exec_plugin *plugin) {
    enum { READ_SIZE = 4096 };
    struct buffer *output = &plugin->output;
    while (!is_too_long(output) && poll(&plugin->input, 1, 0) > 0) {
        ssize_t length = read(plugin->input.fd, buffer_reserve(output, READ_SIZE), READ_SIZE);
        buffer_set_length(output, output->length + (size_t)MAX(length, 0));
        if (length <= 0)
            close(fd_take(&plugin->input.fd));
    }
}

/* The end is the command's exit, and not the end of the pipe: a browser that it started may hold that open. */
bool kube_exec_plugin_poll(struct kube_exec_plugin *plugin) {
    if (plugin->has_ended)
        return true;
    plugin->has_ended = waitpid(plugin->pid, &plugin->status, WNOHANG) != 0;
    read_available(plugin);
    if (plugin->has_ended)
        return true;
    if (is_too_long(&plugin->output))
        plugin->error = error_new("it printed more than %s", units_size(MAX_COLLECTED_YAML_BYTES).text);
    else if (loop_now() >= plugin->deadline)
        plugin->error = error_new("it did not end within %s", units_duration(timestamp_seconds(plugin->timeout)).text);
    else
        return false;
    kill(plugin->pid, SIGKILL);
    waitpid(plugin->pid, NULL, 0);
    plugin->has_ended = true;
    return true;
}

static const char *status_text(struct arena *arena, const cJSON *document, const char *key) {
    const char *text = json_text(json_at(document, "status"), key);
    if (!text || !*text)
        return NULL;
    return arena_copy(arena, bytes_of(text));
}

struct error *kube_exec_plugin_parse(struct arena *arena, struct bytes output,
                                     struct kube_exec_credential *credential) {
    AUTO(cJSON) document = output.length ? cJSON_ParseWithLength(output.data, output.length) : NULL;
    *credential = (struct kube_exec_credential){.token = status_text(arena, document, "token"),
                                                .certificate = status_text(arena, document, "clientCertificateData"),
                                                .key = status_text(arena, document, "clientKeyData")};
    const char *expiry = status_text(arena, document, "expirationTimestamp");
    if (expiry && !timestamp_parse(bytes_of(expiry), &credential->expires))
        return error_new("its expirationTimestamp is no time");
    if (!credential->token && !(credential->certificate && credential->key))
        return error_new("it printed no ExecCredential with a token, or with a certificate and its key");
    return error_wrap(credentials_check(arena, &credential->token), "its token");
}

struct error *kube_exec_plugin_finish(struct kube_exec_plugin *plugin, struct arena *arena,
                                      struct kube_exec_credential *credential) {
    while (!kube_exec_plugin_poll(plugin))
        poll(&plugin->input, 1, KUBE_EXEC_PLUGIN_POLL_PERIOD / MILLISECOND);
    struct error *err = plugin->error;
    if (!err && plugin->status != 0)
        err = error_new("it failed; log in, and check that kubectl works with this context");
    if (!err)
        err = kube_exec_plugin_parse(arena, buffer_bytes(&plugin->output), credential);
    err = wrap_error(err, plugin->name);
    if (plugin->input.fd >= 0)
        close(plugin->input.fd);
    buffer_free(&plugin->output);
    free(plugin);
    return err;
}
