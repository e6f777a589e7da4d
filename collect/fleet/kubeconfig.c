#include "fleet/kubeconfig.h"

#include <nettle/base64.h>

#include "base/text.h"
#include "base/vec.h"
#include "services/yaml_reader.h"

struct kubeconfig_files {
    struct yaml_reader reader;
    const struct yaml_node *const *files;
    size_t count;
};

typedef VEC(const char *) text_list;

/* Like yaml_get, but returns NULL for null and "", which tools write for unset values. */
static const struct yaml_node *get_value(const struct yaml_node *map, const char *key) {
    const struct yaml_node *node = yaml_get(map, key);
    if (!node || node->type != YAML_SCALAR)
        return node;
    bool is_null = !node->quoted && (strcmp(node->text, "null") == 0 || strcmp(node->text, "~") == 0);
    if (is_null || !*node->text)
        return NULL;
    return node;
}

static const char *text_at(struct yaml_reader *reader, const struct yaml_node *map, const char *key) {
    return yaml_reader_text(reader, get_value(map, key));
}

/* Reads text that goes into an HTTP header, and so must have no control characters. */
static const char *read_header_value(struct yaml_reader *reader, const struct yaml_node *node) {
    const char *text = yaml_reader_matching(reader, node, "^\\s*+[^\\x00-\\x1f\\x7f]*+\\s*+\\z", "one line of text");
    if (!text)
        return NULL;
    return arena_copy(reader->arena, bytes_trim(bytes_of(text)));
}

/* A relative path is resolved against the directory of the kubeconfig that contains it. */
static const char *read_path(struct yaml_reader *reader, const struct yaml_node *node) {
    const char *path = yaml_reader_text(reader, node);
    if (!path || *path == '/')
        return path;
    int directory_length = (int)bytes_find_last(bytes_of(node->file), '/') + 1;
    return arena_printf(reader->arena, "%.*s%s", directory_length, node->file, path);
}

/* Reads PEM that is encoded in base64. */
static const char *read_pem(struct yaml_reader *reader, const struct yaml_node *node) {
    const char *text = yaml_reader_text(reader, node);
    if (!text)
        return NULL;
    size_t length = BASE64_DECODE_LENGTH(strlen(text));
    char *pem = arena_alloc(reader->arena, length + 1, 1);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    bool is_base64 = base64_decode_update(&decoder, &length, (uint8_t *)pem, strlen(text), text);
    if (!is_base64 || !strstr(pem, "-----BEGIN"))
        yaml_reader_fail(reader,
                         yaml_error(node, "expected PEM in base64; `kubectl config view` needs --raw to show it"));
    return pem;
}

static const char **finish_list(struct arena *arena, text_list *list) {
    vec_push(list, NULL);
    return arena_copy_vec(arena, list);
}

/* Returns the "cluster", "context" or "user" with that name. The result may be NULL without an error, since `name` may
 * be NULL and a user may be empty. */
static const struct yaml_node *find_named(struct kubeconfig_files *sources, const char *kind, const char *name) {
    if (!name)
        return NULL;
    AUTO_FREE char *plural = xasprintf("%ss", kind);
    struct text_suggestion suggestion = {.typed = name};
    for (size_t file = 0; file < sources->count; file++) {
        const struct yaml_node *list = get_value(sources->files[file], plural);
        for (size_t i = 0; i < yaml_count(list); i++) {
            const char *item_name = yaml_text(yaml_item(list, i), "name");
            if (!item_name)
                continue;
            if (strcmp(item_name, name) == 0)
                return get_value(yaml_item(list, i), kind);
            text_suggestion_consider(&suggestion, item_name);
        }
    }
    const char *hint = "`kubectl config view` shows what there is";
    if (suggestion.best)
        hint = arena_printf(sources->reader.arena, "did you mean %s?", suggestion.best);
    yaml_reader_fail(&sources->reader,
                     error_new("%s: no %s is called \"%s\"; %s", sources->files[0]->file, kind, name, hint));
    return NULL;
}

/* Returns the cluster's settings for the exec plugin, or NULL. */
static const struct yaml_node *find_exec_extension(const struct yaml_node *cluster) {
    const struct yaml_node *extensions = get_value(cluster, "extensions");
    for (size_t i = 0; i < yaml_count(extensions); i++) {
        const char *name = yaml_text(yaml_item(extensions, i), "name");
        if (name && strcmp(name, "client.authentication.k8s.io/exec") == 0)
            return get_value(yaml_item(extensions, i), "extension");
    }
    return NULL;
}

static void read_cluster(struct yaml_reader *reader, const struct yaml_node *cluster, struct kubeconfig *config) {
    const char **settings = config->settings;
    config->server = text_at(reader, cluster, "server");
    config->exec_extension = find_exec_extension(cluster);
    config->ca_data = text_at(reader, cluster, "certificate-authority-data");
    settings[SETTING_CA_PEM] = read_pem(reader, get_value(cluster, "certificate-authority-data"));
    if (!config->ca_data)
        settings[SETTING_CA_FILE] = read_path(reader, get_value(cluster, "certificate-authority"));
    settings[SETTING_SERVER_NAME] = text_at(reader, cluster, "tls-server-name");
    settings[SETTING_PROXY] = text_at(reader, cluster, "proxy-url");
    if (yaml_reader_boolean(reader, get_value(cluster, "insecure-skip-tls-verify")))
        settings[SETTING_INSECURE] = "";
}

static const char **read_environment(struct yaml_reader *reader, const struct yaml_node *list) {
    AUTO_FREE text_list variables = {0};
    for (size_t i = 0; i < yaml_count(list); i++) {
        const char *name = yaml_reader_text(reader, yaml_reader_required(reader, yaml_item(list, i), "name"));
        const char *value = text_at(reader, yaml_item(list, i), "value");
        if (name)
            vec_push(&variables, arena_printf(reader->arena, "%s=%s", name, value ? value : ""));
    }
    return finish_list(reader->arena, &variables);
}

/* A command without a slash is looked up in $PATH, and any other is a path. */
static const char *read_command(struct yaml_reader *reader, const struct yaml_node *command) {
    if (command && strchr(command->text, '/'))
        return read_path(reader, command);
    return yaml_reader_text(reader, command);
}

static const struct kubeconfig_plugin *read_plugin(struct yaml_reader *reader, const struct yaml_node *exec) {
    const struct yaml_node *command = yaml_reader_required(reader, exec, "command");
    const struct yaml_node *args = get_value(exec, "args");
    const char *mode = text_at(reader, exec, "interactiveMode");
    AUTO_FREE text_list arguments = {0};
    vec_push(&arguments, read_command(reader, command));
    for (size_t i = 0; i < yaml_count(args); i++)
        vec_push(&arguments, yaml_reader_text(reader, yaml_item(args, i)));
    struct kubeconfig_plugin *plugin = arena_one(reader->arena, struct kubeconfig_plugin);
    *plugin = (struct kubeconfig_plugin){
        .arguments = finish_list(reader->arena, &arguments),
        .environment = read_environment(reader, get_value(exec, "env")),
        .api_version = yaml_reader_text(reader, yaml_reader_required(reader, exec, "apiVersion")),
        .install_hint = text_at(reader, exec, "installHint"),
        .may_prompt = !mode || strcmp(mode, "Never") != 0,
        .wants_cluster = yaml_reader_boolean(reader, get_value(exec, "provideClusterInfo")),
    };
    return plugin;
}

/* Adds an "Impersonate-NAME" header for each of the `values`. */
static void add_impersonation_headers(struct yaml_reader *reader, const char *name, const struct yaml_node *values,
                                      text_list *headers) {
    for (size_t i = 0; i < yaml_count(values) && !reader->error; i++) {
        const char *value = read_header_value(reader, yaml_item(values, i));
        vec_push(headers, arena_printf(reader->arena, "Impersonate-%s: %s", name, value));
    }
}

static const char **read_impersonation(struct yaml_reader *reader, const struct yaml_node *user) {
    AUTO_FREE text_list headers = {0};
    add_impersonation_headers(reader, "User", get_value(user, "as"), &headers);
    add_impersonation_headers(reader, "Uid", get_value(user, "as-uid"), &headers);
    add_impersonation_headers(reader, "Group", get_value(user, "as-groups"), &headers);
    const struct yaml_node *extra = get_value(user, "as-user-extra");
    if (extra && extra->type == YAML_MAP) {
        for (size_t i = 0; i < extra->count; i++) {
            AUTO_FREE char *name = xasprintf("Extra-%s", address_escape(reader->arena, extra->keys[i]->text));
            add_impersonation_headers(reader, name, extra->items[i], &headers);
        }
    }
    return finish_list(reader->arena, &headers);
}

/* The auth providers that `exec` has replaced are not run. Only a token that one has cached in the file is used. */
static const char *read_token(struct yaml_reader *reader, const struct yaml_node *user) {
    const struct yaml_node *provider = get_value(user, "auth-provider");
    if (!provider)
        return read_header_value(reader, get_value(user, "token"));
    const struct yaml_node *token = get_value(get_value(provider, "config"), "id-token");
    if (!token)
        yaml_reader_fail(reader, yaml_error(provider, "this auth-provider is not supported; use an exec plugin"));
    return read_header_value(reader, token);
}

static void read_user(struct yaml_reader *reader, const struct yaml_node *user, struct kubeconfig *config) {
    const char **settings = config->settings;
    settings[SETTING_CLIENT_CERT] = read_path(reader, get_value(user, "client-certificate"));
    settings[SETTING_CLIENT_KEY] = read_path(reader, get_value(user, "client-key"));
    settings[SETTING_CLIENT_CERT_PEM] = read_pem(reader, get_value(user, "client-certificate-data"));
    settings[SETTING_CLIENT_KEY_PEM] = read_pem(reader, get_value(user, "client-key-data"));
    settings[SETTING_TOKEN] = read_token(reader, user);
    const char *name = text_at(reader, user, "username");
    const char *password = text_at(reader, user, "password");
    if (name)
        settings[SETTING_LOGIN] = arena_printf(reader->arena, "%s:%s", name, password ? password : "");
    config->key_data = text_at(reader, user, "client-key-data");
    config->token_file = read_path(reader, get_value(user, "tokenFile"));
    config->headers = read_impersonation(reader, user);
    const struct yaml_node *exec = get_value(user, "exec");
    if (exec)
        config->exec = read_plugin(reader, exec);
}

struct error *kubeconfig_read(struct arena *arena, const struct yaml_node *const *files, size_t count,
                              const char *context, struct kubeconfig *config) {
    struct kubeconfig_files sources = {.reader = {.arena = arena}, .files = files, .count = count};
    struct yaml_reader *reader = &sources.reader;
    *config = (struct kubeconfig){0};
    for (size_t i = 0; i < count && !context; i++)
        context = text_at(reader, files[i], "current-context");
    if (!context)
        return error_new("%s: it has no current-context; name one with --context", files[0]->file);
    const struct yaml_node *context_node = find_named(&sources, "context", context);
    const char *cluster = text_at(reader, context_node, "cluster");
    const char *user = text_at(reader, context_node, "user");
    config->namespace = text_at(reader, context_node, "namespace");
    read_cluster(reader, find_named(&sources, "cluster", cluster), config);
    read_user(reader, find_named(&sources, "user", user), config);
    if (!config->server)
        yaml_reader_fail(reader,
                         error_new("%s: the context \"%s\" has no cluster with a server", files[0]->file, context));
    return reader->error;
}
