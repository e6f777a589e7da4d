/* What is known of one product, from its YAML file. docs/products.md describes the keys. It lives in an arena. */
#pragma once

#include "options/capture.h"
#include "parse/regex.h"
#include "parse/yaml.h"

/* What a product's environment variables can say. */
enum variable {
    VARIABLE_ADDRESS,
    VARIABLE_TOKEN,
    VARIABLE_TOKEN_FILE,
    VARIABLE_LOGIN,
    VARIABLE_CA_FILE,
    VARIABLE_CA_PATH,
    VARIABLE_CA_PEM,
    VARIABLE_CLIENT_CERT,
    VARIABLE_CLIENT_KEY,
    VARIABLE_SERVER_NAME,
    VARIABLE_PROXY,
    VARIABLE_TLS,
    VARIABLE_INSECURE,
    VARIABLE_VERIFY,
    VARIABLE_COUNT
};

/* A request that needs no token, and what only this product answers to it, with any status. */
struct probe {
    const char *path;
    struct regex *match;
};

enum cadence {
    CADENCE_ONCE,
    CADENCE_SNAPSHOT,
    CADENCE_WINDOW, /* often enough to see each of go-metrics' windows */
    CADENCE_SINCE,  /* once, and only with --since */
};

struct endpoint {
    const char *path;     /* NULL: the product has none */
    const char *needs;    /* the permission, in the product's words, or NULL */
    struct regex *absent; /* matches a failure's body or "HTTP <status>" that means "not offered"; or NULL */
    bool optional;        /* whatever else answers at this path, or refuses, is not a failure */

    /* For documents only. */
    enum capture capture;
    const char *file;
    enum cadence cadence;
    const char *version_at, *node_at; /* paths into the JSON, or NULL */
    bool relayed;                     /* an agent passes it on to another, as it does profiles and the log */
};

/* One list of a cluster's members. Its paths lead into an item of the list, and may be NULL unless they are noted. */
struct member_list {
    const char *group; /* "servers" */
    struct endpoint endpoint;
    const char *list_at; /* in the answer; NULL: that is the list */
    const struct yaml_node *only,
        *skip; /* maps from paths to values: an item must have all of one, and not of the other */
    const char *region_at, *own_region_at; /* must be equal; the second is in the answer */
    const char *name_at, *id_at;           /* never NULL */
    const char *host_at, *version_at;
    const char *self_at; /* where an agent has its own id, in the service's `self`; never NULL */
    const char *relay;   /* the query's key for a member's id, with which any agent passes requests on */
};

/* What to tell the user when a failure's reason matches. */
struct hint {
    struct regex *match;
    const char *text;
};

struct service {
    const char *name;
    struct bytes source; /* the file's text */
    int64_t rank;        /* the lowest is tried first where no target is named */
    bool is_fallback;    /* stands for whatever is not recognised */
    uint16_t *ports;
    size_t port_count;
    struct probe *probes; /* at least one */
    size_t probe_count;

    const char *variables[VARIABLE_COUNT]; /* their names, or NULL */
    bool takes_token;                      /* its file has a `token` section */
    struct regex *token_pattern;           /* what only this product's tokens look like, or NULL */
    const char *token_header;              /* NULL: a bearer token */
    const char *token_file;                /* the product's own default, or NULL; may start with "~/" */
    const char *refusal_advice;            /* or NULL */

    struct endpoint profiles; /* its path is what the profiles' names are added to */
    capture_set missing_profiles;
    const char *enable_advice;   /* how profiling is turned on, or NULL */
    int64_t max_profile_seconds; /* in seconds */
    int64_t connections;

    struct endpoint log; /* "{level}" in its path stands for the level */
    struct endpoint *documents;
    size_t document_count;
    struct endpoint self; /* what an agent says of itself */
    struct member_list *member_lists;
    size_t member_list_count;
    const char *member_advice; /* for one that can't be connected to, or NULL */
    struct hint *hints;
    size_t hint_count;
    const struct yaml_node *redact; /* a list of patterns, or NULL */
};

struct error *service_parse(struct arena *arena, const char *file, struct bytes source, struct service **made) MUST_USE;

/* `path` with `value` in place of `placeholder`, if it has one. The caller frees it. */
char *service_fill_path(const char *path, const char *placeholder, const char *value);
