/* Where a service listens: `host:port`, a URL, or `unix:///path`. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct address {
    const char *scheme; /* "http" or "https"; NULL where the user did not say */
    const char *host;   /* an IPv6 address has its brackets */
    uint16_t port;
    const char *socket_path; /* NULL over TCP */
    const char *prefix;      /* put before every path: "", or "/like/this" */
    const char *query;       /* added to every request, or NULL */
    const char *login;       /* "user:password" from the URL, or NULL */
    const char *endpoint;    /* "host:port" or "unix:///path": what is connected to */
    const char *display;     /* for messages and the manifest: without login and query */
};

/* The error does not repeat `text`, which may hold a password. */
struct error *address_parse(struct arena *arena, const char *text, struct address *address) MUST_USE;

/* `text` as one part of a path or a query. */
const char *address_escape(struct arena *arena, const char *text);

bool address_is_loopback(const struct address *address);

/* Whether its prefix leads through the Kubernetes API server's proxy, which keeps `Authorization` for itself. */
bool address_is_behind_kubernetes(const struct address *address);

/* Whether both lead to the same port of the same machine. All names for loopback count as one. */
bool address_equal(const struct address *a, const struct address *b);
