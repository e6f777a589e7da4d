#include "fleet/kubeconfig.h"

#include <nettle/base64.h>

#include "base/text.h"
#include "base/vec.h"
#include "services/yaml_reader.h"

struct kubeconfig_files {
    struct yaml_reader in;
    const struct yaml_node *const *files;
    size_t count;
};

typedef VEC(const char *) text_list;

/* Tools write what is unset as null or "". */
static const struct yaml_node *get(const struct yaml_node *map, const char *key) {
    const struct yaml_node *node = yaml_get(map, key);
    if (!node || node->type != YAML_SCALAR)
        return node;
    bool is_null = !node->quoted && (strcmp(node->text, "null") == 0 || strcmp(node->text, "~") == 0);
    return is_null || !*node->text ? NULL : node;
}

static const char *text_at(struct yaml_reader *in, const struct yaml_node *map, const char *key) {
    return yaml_reader_text(in, get(map, key));
}

/* For what is sent in a header. */
static const char *line_of(struct yaml_reader *in, const struct yaml_node *node) {
    const char *text = yaml_reader_matching(in, node, "^\\s*+[^\\x00-\\x1f\\x7f]*+\\s*+\\z", "one line of text");
    return text ? arena_copy(in->arena, bytes_trim(bytes_of(text))) : NULL;
}

/* A relative path starts at the folder of the file that has it. */
static const char *path_of(struct yaml_reader *in, const struct yaml_node *node) {
    const char *path = yaml_reader_text(in, node);
    if (!path || *path == '/')
        return path;
    return arena_printf(in->arena, "%.*s%s", (int)bytes_find_last(bytes_of(node->file), '/') + 1, node->file, path);
}

static const char *decoded(struct yaml_reader *in, const struct yaml_node *node) {
    const char *text = yaml_reader_text(in, node);
    if (!text)
        return NULL;
    size_t length = BASE64_DECODE_LENGTH(strlen(text));
    char *plain = arena_alloc(in->arena, length + 1, 1);
    struct base64_decode_ctx state;
    base64_decode_init(&state);
    if (!base64_decode_update(&state, &length, (uint8_t *)plain, strlen(text), text) || !strstr(plain, "-----BEGIN"))
        yaml_reader_fail(in, yaml_error(node, "expected PEM in base64; `kubectl config view` needs --raw to show it"));
    return plain;
}

static const char **finished(struct arena *arena, text_list *list) {
    vec_push(list, NULL);
    return arena_copy_vec(arena, list);
}

/* The `kind` ("cluster", "context" or "user") with that name. It may be NULL with no error: a user can be empty. */
static const struct yaml_node *find(struct kubeconfig_files *library, const char *kind, const char *name) {
    AUTO_FREE char *plural = xasprintf("%ss", kind);
    struct text_suggestion guess = {.typed = name};
    for (size_t file = 0; file < library->count; file++) {
        const struct yaml_node *list = get(library->files[file], plural);
        for (size_t i = 0; i < yaml_count(list); i++) {
            const char *found = yaml_text(yaml_item(list, i), "name");
            if (found && strcmp(found, name) == 0)
                return get(yaml_item(list, i), kind);
            if (found)
                text_suggestion_consider(&guess, found);
        }
    }
    yaml_reader_fail(&library->in, error_new("%s: no %s is called \"%s\"; %s%s%s", library->files[0]->file, kind, name,
                                             guess.best ? "did you mean " : "`kubectl config view` shows what there is",
                                             guess.best ? guess.best : "", guess.best ? "?" : ""));
    return NULL;
}

/* The extension that the cluster has for its exec plugin; or NULL. */
static const struct yaml_node *find_exec_extension(const struct yaml_node *cluster) {
    const struct yaml_node *extensions = get(cluster, "extensions");
    for (size_t i = 0; i < yaml_count(extensions); i++) {
        const char *name = yaml_text(yaml_item(extensions, i), "name");
        if (name && strcmp(name, "client.authentication.k8s.io/exec") == 0)
            return get(yaml_item(extensions, i), "extension");
    }
    return NULL;
}

static void read_cluster(struct yaml_reader *in, const struct yaml_node *cluster, struct kubeconfig *config) {
    const char **settings = config->settings;
    config->server = text_at(in, cluster, "server");
    config->exec_extension = find_exec_extension(cluster);
    config->ca_data = text_at(in, cluster, "certificate-authority-data");
    settings[SETTING_CA_PEM] = decoded(in, get(cluster, "certificate-authority-data"));
    settings[SETTING_CA_FILE] = config->ca_data ? NULL : path_of(in, get(cluster, "certificate-authority"));
    settings[SETTING_SERVER_NAME] = text_at(in, cluster, "tls-server-name");
    settings[SETTING_PROXY] = text_at(in, cluster, "proxy-url");
    settings[SETTING_INSECURE] = yaml_reader_boolean(in, get(cluster, "insecure-skip-tls-verify")) ? "" : NULL;
}

static const char **read_environment(struct yaml_reader *in, const struct yaml_node *list) {
    AUTO_FREE text_list variables = {0};
    for (size_t i = 0; i < yaml_count(list); i++) {
        const char *name = yaml_reader_text(in, yaml_reader_required(in, yaml_item(list, i), "name"));
        const char *value = text_at(in, yaml_item(list, i), "value");
        if (name)
            vec_push(&variables, arena_printf(in->arena, "%s=%s", name, value ? value : ""));
    }
    return finished(in->arena, &variables);
}

static const struct kubeconfig_plugin *read_plugin(struct yaml_reader *in, const struct yaml_node *exec) {
    const struct yaml_node *command = yaml_reader_required(in, exec, "command");
    const struct yaml_node *given = get(exec, "args");
    const char *mode = text_at(in, exec, "interactiveMode");
    AUTO_FREE text_list arguments = {0};
    vec_push(&arguments, command && strchr(command->text, '/') ? path_of(in, command) : yaml_reader_text(in, command));
    for (size_t i = 0; i < yaml_count(given); i++)
        vec_push(&arguments, yaml_reader_text(in, yaml_item(given, i)));
    struct kubeconfig_plugin *plugin = arena_one(in->arena, struct kubeconfig_plugin);
    *plugin = (struct kubeconfig_plugin){
        .arguments = finished(in->arena, &arguments),
        .environment = read_environment(in, get(exec, "env")),
        .api_version = yaml_reader_text(in, yaml_reader_required(in, exec, "apiVersion")),
        .install_hint = text_at(in, exec, "installHint"),
        .may_prompt = !mode || strcmp(mode, "Never") != 0,
        .wants_cluster = yaml_reader_boolean(in, get(exec, "provideClusterInfo")),
    };
    return plugin;
}

static const char **read_impersonation(struct yaml_reader *in, const struct yaml_node *user) {
    static const char *const rows[][2] = {{"as", "User"}, {"as-uid", "Uid"}, {"as-groups", "Group"}};
    AUTO_FREE text_list headers = {0};
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        const struct yaml_node *values = get(user, rows[row][0]);
        for (size_t i = 0; i < yaml_count(values) && !in->error; i++)
            vec_push(&headers,
                     arena_printf(in->arena, "Impersonate-%s: %s", rows[row][1], line_of(in, yaml_item(values, i))));
    }
    const struct yaml_node *extra = get(user, "as-user-extra");
    for (size_t key = 0; extra && extra->type == YAML_MAP && key < extra->count; key++) {
        const char *name = address_escape(in->arena, extra->keys[key]->text);
        for (size_t i = 0; i < yaml_count(extra->items[key]) && !in->error; i++)
            vec_push(&headers, arena_printf(in->arena, "Impersonate-Extra-%s: %s", name,
                                            line_of(in, yaml_item(extra->items[key], i))));
    }
    return finished(in->arena, &headers);
}

/* Of the providers that came before `exec`, only a token that one has left in the file can be used. */
static const char *read_token(struct yaml_reader *in, const struct yaml_node *user) {
    const struct yaml_node *provider = get(user, "auth-provider");
    const struct yaml_node *token = provider ? get(get(provider, "config"), "id-token") : get(user, "token");
    if (provider && !token)
        yaml_reader_fail(in, yaml_error(provider, "this auth-provider is not supported; use an exec plugin"));
    return line_of(in, token);
}

static void read_user(struct yaml_reader *in, const struct yaml_node *user, struct kubeconfig *config) {
    const char **settings = config->settings;
    settings[SETTING_CLIENT_CERT] = path_of(in, get(user, "client-certificate"));
    settings[SETTING_CLIENT_KEY] = path_of(in, get(user, "client-key"));
    settings[SETTING_CLIENT_CERT_PEM] = decoded(in, get(user, "client-certificate-data"));
    settings[SETTING_CLIENT_KEY_PEM] = decoded(in, get(user, "client-key-data"));
    settings[SETTING_TOKEN] = read_token(in, user);
    const char *name = text_at(in, user, "username"), *password = text_at(in, user, "password");
    settings[SETTING_LOGIN] = name ? arena_printf(in->arena, "%s:%s", name, password ? password : "") : NULL;
    config->key_data = text_at(in, user, "client-key-data");
    config->token_file = path_of(in, get(user, "tokenFile"));
    config->headers = read_impersonation(in, user);
    config->exec = get(user, "exec") ? read_plugin(in, get(user, "exec")) : NULL;
}

struct error *kubeconfig_read(struct arena *arena, const struct yaml_node *const *files, size_t count,
                              const char *context, struct kubeconfig *config) {
    struct kubeconfig_files library = {{.arena = arena}, files, count};
    struct yaml_reader *in = &library.in;
    *config = (struct kubeconfig){0};
    for (size_t i = 0; i < count && !context; i++)
        context = text_at(in, files[i], "current-context");
    if (!context)
        return error_new("%s: it has no current-context; name one with --context", files[0]->file);
    const struct yaml_node *chosen = find(&library, "context", context);
    const char *cluster = text_at(in, chosen, "cluster"), *user = text_at(in, chosen, "user");
    config->namespace = text_at(in, chosen, "namespace");
    read_cluster(in, cluster ? find(&library, "cluster", cluster) : NULL, config);
    read_user(in, user ? find(&library, "user", user) : NULL, config);
    if (!config->server)
        yaml_reader_fail(in, error_new("%s: the context \"%s\" has no cluster with a server", files[0]->file, context));
    return in->error;
}

struct error *kubeconfig_parse(struct arena *arena, const char *file, struct bytes content, const char *context,
                               struct kubeconfig *config) {
    struct yaml_node *root = NULL;
    struct error *err = yaml_parse(arena, file, content, &root);
    return err ? err : kubeconfig_read(arena, (const struct yaml_node *const[]){root}, 1, context, config);
}
