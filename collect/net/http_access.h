/* Everything needed to connect to one service: its address, TLS settings and credentials. The strings are borrowed. */
#pragma once

#include <curl/curl.h>

#include "net/address.h"

enum access_setting {
    SETTING_TOKEN,
    SETTING_LOGIN, /* "user:password" */
    SETTING_CA_FILE,
    SETTING_CA_PATH,
    SETTING_CA_PEM,
    SETTING_CLIENT_CERT,
    SETTING_CLIENT_KEY,
    SETTING_CLIENT_CERT_PEM, /* these two override the files */
    SETTING_CLIENT_KEY_PEM,
    SETTING_SERVER_NAME,
    SETTING_INSECURE, /* if set to any value, the server's certificate is not checked */
    SETTING_PROXY,
    SETTING_COUNT
};

struct http_access {
    struct address address;
    bool tls;
    const char *settings[SETTING_COUNT]; /* NULL if not set */
    const char *token_header;            /* NULL to send the token as "Authorization: Bearer" */
    size_t max_connections;              /* to this address, shared with every other access to it */
    size_t max_short_requests;           /* concurrent ones with this access; 0 for no limit of its own */
    const char *const *headers;          /* extra headers, ending in NULL; or NULL */
    /* A server that forwards requests, or NULL. The connection then uses the gateway's settings and credentials, and
     * this access's own token is sent only if it has a `token_header`. */
    const struct http_access *gateway;
    /* Optional. Called before each new connection, which fails if it returns false. */
    bool (*may_connect)(const void *context);
    const void *may_connect_context;
};

/* Configures `easy` to get `path`, which may have a query. `arena` must outlive the transfer. */
void http_access_apply(const struct http_access *access, const char *path, CURL *easy, struct arena *arena);
