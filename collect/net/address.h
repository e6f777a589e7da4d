/* The address of a service: `host:port`, a URL, or `unix:///path`. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct address {
    const char *scheme; /* "http" or "https"; NULL if the user gave none */
    const char *host;   /* an IPv6 address has its brackets */
    uint16_t port;
    const char *socket_path; /* NULL for TCP */
    const char *prefix;      /* prepended to every path: "" or "/like/this" */
    const char *query;       /* added to every request, or NULL */
    const char *login;       /* "user:password" from the URL, or NULL */
    const char *endpoint;    /* what is connected to: "host:port" or "unix:///path" */
    const char *display;     /* for messages and the manifest; it has no login and no query */
};

/* An error does not quote `text`, which may contain a password. */
struct error *address_parse(struct arena *arena, const char *text, struct address *address) MUST_USE;

/* Percent-encodes `text` for use as one part of a path or a query. */
const char *address_escape(struct arena *arena, const char *text);

bool address_is_loopback(const struct address *address);

/* Whether the prefix goes through the Kubernetes API server's proxy, which does not forward `Authorization`. */
bool address_is_behind_kubernetes(const struct address *address);

/* Whether both are the same port on the same machine. All names for loopback are equal. */
bool address_equal(const struct address *a, const struct address *b);
