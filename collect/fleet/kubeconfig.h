/* Reads one context from parsed kubeconfig files, as kubectl does. Nothing here opens a file or runs a command. */
#pragma once

#include "net/http_access.h"
#include "parse/yaml.h"

/* An `exec` credential plugin. */
struct kubeconfig_plugin {
    const char **arguments;   /* starts with the command, and ends in NULL */
    const char **environment; /* "NAME=value" strings; ends in NULL */
    const char *api_version;
    const char *install_hint; /* or NULL */
    bool may_prompt;          /* interactiveMode is not Never */
    bool wants_cluster;       /* provideClusterInfo */
};

/* The strings are allocated in the arena. One that is not set is NULL. */
struct kubeconfig {
    const char *server, *namespace;
    const char *settings[SETTING_COUNT];
    const char *token_file;
    const char **headers;                   /* for impersonation; ends in NULL */
    const char *ca_data, *key_data;         /* still in base64 */
    const struct kubeconfig_plugin *exec;   /* or NULL */
    const struct yaml_node *exec_extension; /* the cluster's settings for that plugin, or NULL */
};

/* The first of the `files` that defines a name wins. If `context` is NULL, current-context is used. */
struct error *kubeconfig_read(struct arena *arena, const struct yaml_node *const *files, size_t count,
                              const char *context, struct kubeconfig *config) MUST_USE;
