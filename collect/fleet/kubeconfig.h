/* What kubeconfig files say of one context, as kubectl reads them. Nothing here opens a file or runs a command. */
#pragma once

#include "net/http_access.h"
#include "parse/yaml.h"

/* A command that prints credentials. */
struct kubeconfig_plugin {
    const char **arguments;                 /* the command first, and NULL last */
    const char **environment;               /* "NAME=value", and NULL last */
    const char *api_version, *install_hint; /* the second may be NULL */
    bool may_prompt, wants_cluster;
};

/* Its strings live in the arena, and are NULL where they are not given. */
struct kubeconfig {
    const char *server, *namespace;
    const char *settings[SETTING_COUNT];
    const char *token_file;
    const char **headers;                   /* for impersonation; NULL last */
    const char *ca_data, *key_data;         /* in base64, as they were written */
    const struct kubeconfig_plugin *exec;   /* or NULL */
    const struct yaml_node *exec_extension; /* the cluster's settings for that plugin; or NULL */
};

/* Of several `files`, the first that defines a name wins. A NULL `context` is the current one. */
struct error *kubeconfig_read(struct arena *arena, const struct yaml_node *const *files, size_t count,
                              const char *context, struct kubeconfig *config) MUST_USE;

/* The same for the content of one file, which `file` names. */
struct error *kubeconfig_parse(struct arena *arena, const char *file, struct bytes content, const char *context,
                               struct kubeconfig *config) MUST_USE;
