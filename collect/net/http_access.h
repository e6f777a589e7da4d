/* All that it takes to reach one service: its address, TLS and credentials. Its strings are borrowed. */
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
    SETTING_CLIENT_CERT_PEM, /* these two go before the files */
    SETTING_CLIENT_KEY_PEM,
    SETTING_SERVER_NAME,
    SETTING_INSECURE, /* any value: the server's certificate is not checked */
    SETTING_PROXY,
    SETTING_COUNT
};

struct http_access {
    struct address address;
    bool tls;
    const char *settings[SETTING_COUNT]; /* NULL: not set */
    const char *token_header;            /* NULL: the token is sent as a bearer's */
    size_t max_connections;              /* the most that may be open to this address */
    size_t max_short_requests;           /* the most brief ones that may be under way with this access; 0: any */
    const char *const *headers;          /* more of them, and NULL last; or NULL */
    /* A server that passes requests on, or NULL. The connection is made with its settings and credentials, and of
     * those above only a token with a header of its own is sent. */
    const struct http_access *gateway;
    /* If set, it is asked before each new connection, which fails where it returns false. */
    bool (*may_connect)(const void *context);
    const void *may_connect_context;
};

/* Sets `easy` up to get `path`, which may have a query. What it needs meanwhile is put in `arena`. */
void http_access_apply(const struct http_access *access, const char *path, CURL *easy, struct arena *arena);
