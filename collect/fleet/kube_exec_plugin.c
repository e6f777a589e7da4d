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
#include "os/spawn.h"

/* A person may have to log in through a browser first. A renewal holds up a collection that is under way. */
#define LOGIN_TIMEOUT (5 * MINUTE)
#define RENEWAL_TIMEOUT (15 * SECOND)

static cJSON *scalar_to_json(const struct yaml_node *node) {
    cJSON *literal = node->quoted ? NULL : cJSON_ParseWithOpts(node->text, NULL, true);
    return literal ? literal : json_new_text(bytes_of(node->text));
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

static void describe_cluster(cJSON *cluster, const struct kubeconfig *config) {
    const char *const texts[][2] = {{"server", config->server},
                                    {"certificate-authority-data", config->ca_data},
                                    {"tls-server-name", config->settings[SETTING_SERVER_NAME]},
                                    {"proxy-url", config->settings[SETTING_PROXY]}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i][1])
            json_add_text(cluster, texts[i][0], texts[i][1]);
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

/* Ours, with the kubeconfig's variables in place of those that have the same names. */
static char **environment_for(struct arena *arena, const struct kubeconfig *config, bool interactive) {
    const char *const info[] = {exec_info(arena, config, interactive), NULL};
    const char *const *const layers[] = {(const char *const *)environ, config->exec->environment, info};
    AUTO(interner) names = interner_new();
    AUTO_VEC(char *) variables = {0};
    for (size_t i = 0; i < COUNT_OF(layers); i++)
        for (const char *const *each = layers[i]; *each; each++)
            *vec_at(&variables, interner_add(names, (struct bytes){*each, strcspn(*each, "=")})) = (char *)*each;
    vec_push(&variables, NULL);
    return arena_copy_vec(arena, &variables);
}

/* Returns an errno. */
static int spawn(const struct kubeconfig *config, bool interactive, int output, pid_t *pid) {
    AUTO(arena) scratch = arena_new();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!interactive)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    char *const *arguments = (char *const *)config->exec->arguments;
    int number = spawn_with_default_signals(pid, arguments, environment_for(scratch, config, interactive), &actions, 0);
    posix_spawn_file_actions_destroy(&actions);
    return number;
}

/* Reads until the command has ended. A helper that it leaves behind, such as a browser, may hold the pipe open. */
static struct error *await_output(pid_t pid, int input, int64_t patience, struct buffer *output, int *status) {
    enum { STEP = 4096, POLL_MILLISECONDS = 20 };
    struct pollfd wait = {.fd = input, .events = POLLIN};
    for (int64_t deadline = loop_now() + patience;
         loop_now() < deadline && output->length <= MAX_COLLECTED_YAML_BYTES;) {
        bool ended = waitpid(pid, status, WNOHANG) != 0;
        while (output->length <= MAX_COLLECTED_YAML_BYTES && poll(&wait, 1, ended ? 0 : POLL_MILLISECONDS) > 0) {
            ssize_t got = read(input, buffer_reserve(output, STEP), STEP);
            buffer_set_length(output, output->length + (size_t)MAX(got, 0));
            wait.fd = got > 0 ? input : -1;
            if (loop_now() >= deadline)
                break;
        }
        if (ended)
            return NULL;
    }
    kill(pid, SIGKILL);
    waitpid(pid, status, 0);
    return output->length > MAX_COLLECTED_YAML_BYTES
               ? error_new("it printed more than %s", units_size(MAX_COLLECTED_YAML_BYTES).text)
               : error_new("it did not end within %s", units_duration(timestamp_seconds(patience)).text);
}

static struct error *capture(const struct kubeconfig *config, bool may_prompt, struct buffer *output) {
    const char *hint = config->exec->install_hint;
    int ends[2], status = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno(errno, "it can't be run");
    pid_t pid = 0;
    int number = spawn(config, may_prompt && config->exec->may_prompt && isatty(STDIN_FILENO), ends[1], &pid);
    close(ends[1]);
    struct error *err =
        number ? error_new("it can't be run (%s); %s", strerror(number), hint ? hint : "install it, or check PATH")
               : await_output(pid, ends[0], may_prompt ? LOGIN_TIMEOUT : RENEWAL_TIMEOUT, output, &status);
    close(ends[0]);
    return err || status == 0 ? err : error_new("it failed; log in, and check that kubectl works with this context");
}

static const char *status_text(struct arena *arena, const cJSON *document, const char *key) {
    const char *text = json_text(json_at(document, "status"), key);
    return text && *text ? arena_copy(arena, bytes_of(text)) : NULL;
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

struct error *kube_exec_plugin_run(struct arena *arena, const struct kubeconfig *config, bool may_prompt,
                                   struct kube_exec_credential *credential) {
    AUTO_BUFFER output = {0};
    struct error *err = capture(config, may_prompt, &output);
    return error_wrap(err ? err : kube_exec_plugin_parse(arena, buffer_bytes(&output), credential),
                      "the kubeconfig's plugin %s", config->exec->arguments[0]);
}
