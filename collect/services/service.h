/* One product, as its YAML file describes it. docs/rules.md lists the keys. Everything lives in one arena. */
#pragma once

#include "options/capture.h"
#include "parse/regex.h"
#include "parse/yaml.h"

/* The settings that a product's own client reads from environment variables. */
enum variable {
    VARIABLE_ADDRESS,
    VARIABLE_AGENT_ADDRESS, /* used before VARIABLE_ADDRESS */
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
    VARIABLE_FALLBACK_PROXY,
    VARIABLE_HEADERS,
    VARIABLE_TLS,
    VARIABLE_INSECURE,
    VARIABLE_VERIFY,
    VARIABLE_COUNT
};

/* A request that needs no token, and a pattern that only this product's reply matches, whatever its status. */
struct probe {
    const char *path;
    struct regex *match;
};

/* How often a document is fetched. */
enum cadence {
    CADENCE_ONCE,
    CADENCE_SNAPSHOT,
    CADENCE_WINDOW, /* often enough to see each of go-metrics' windows */
    CADENCE_SINCE,  /* once, and only with --since */
};

struct endpoint {
    const char *path;     /* NULL: the product has none */
    const char *needs;    /* the permission, in the product's words, or NULL */
    struct regex *absent; /* matches a body or "HTTP <status>" that means "not offered"; or NULL */
    bool optional;        /* a refusal, or a reply of the wrong format, counts as absent */

    /* For documents only. */
    enum capture capture;
    const char *file;
    enum cadence cadence;
    const char *version_at, *node_at; /* paths into the JSON, or NULL */
    bool relayed;                     /* an agent can forward it to another member, like profiles and the log */
};

/* One list of a cluster's members. The fields that end in `_at` are JSON paths into an item of the list, unless noted.
 * They may be NULL, unless noted. */
struct member_list {
    const char *group; /* such as "servers" */
    struct endpoint endpoint;
    const char *list_at;                   /* in the reply; NULL: the reply is the list */
    const struct yaml_node *only, *skip;   /* maps from paths to values: an item must match `only`, and not `skip` */
    const char *region_at, *own_region_at; /* their values must be equal; the second is in the reply */
    const char *name_at, *id_at;           /* never NULL */
    const char *host_at, *version_at;
    const char *self_at; /* the agent's own id, in the reply of the service's `self`; never NULL */
    const char *relay;   /* the query parameter that makes any agent forward a request to the member with that id */
};

/* Advice that is printed when a failure's reason matches. */
struct hint {
    struct regex *match;
    const char *text;
};

struct service {
    const char *name;
    struct bytes source; /* the file's text */
    int64_t rank;        /* if no target is named, the lowest is tried first */
    bool is_fallback;    /* it is used for any service that is not recognised */
    uint16_t *ports;
    size_t port_count;
    struct probe *probes; /* at least one */
    size_t probe_count;

    const char *variables[VARIABLE_COUNT]; /* their names, or NULL */
    bool takes_token;                      /* its file has a `token` section */
    struct regex *token_pattern;           /* matches only this product's tokens; or NULL */
    const char *token_header;              /* NULL: a bearer token */
    const char *token_file;                /* the product's own default, or NULL; may start with "~/" */
    const char *refusal_advice;            /* or NULL */

    struct endpoint profiles; /* a profile's name is appended to its path */
    capture_set missing_profiles;
    const char *enable_advice; /* how profiling is turned on, or NULL */
    int64_t max_profile_seconds;
    int64_t connections;

    struct endpoint log;    /* "{level}" in its path stands for the level */
    struct regex *draining; /* a line of that log which says that the service waits for all requests to end; or NULL */
    struct endpoint *documents;
    size_t document_count;
    struct endpoint self; /* where an agent describes itself */
    struct member_list *member_lists;
    size_t member_list_count;
    const char *member_advice; /* for a member that can't be connected to; or NULL */
    struct hint *hints;
    size_t hint_count;
    const struct yaml_node *redact; /* a list of patterns, or NULL */
};

struct error *service_parse(struct arena *arena, const char *file, struct bytes source, struct service **out) MUST_USE;

/* Replaces the first `placeholder` in `path` with `value`. The caller frees the result. */
char *service_fill_path(const char *path, const char *placeholder, const char *value);
