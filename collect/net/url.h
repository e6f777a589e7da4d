/* Splits a URL into its parts (RFC 3986). libcurl has had a parser only since 7.62, and RHEL 8 has 7.61. */
#pragma once

#include "base/arena.h"

struct url {
    const char *scheme;   /* in lower case */
    const char *user;     /* decoded; NULL if there is no login */
    const char *password; /* decoded; NULL if there is none */
    const char *host;     /* an IP address is in its standard form, and IPv6 has brackets */
    int port;             /* -1 if there is none */
    const char *path;     /* as written; "" if there is none */
    const char *query;    /* as written; NULL if there is none */
};

/* Returns false unless `text` is scheme://host with optional other parts. The strings are allocated in `arena`. */
bool url_parse(struct arena *arena, const char *text, struct url *url);

/* Decodes the percent escapes in `text`. */
const char *url_decode(struct arena *arena, struct bytes text);
