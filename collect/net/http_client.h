/* HTTP GET on the event loop. Requests wait in line so that no address gets more connections than its access allows.
 * Half of those are kept for brief requests, which streams therefore can't starve. No redirect is followed. */
#pragma once

#include "net/http_access.h"
#include "net/loop.h"

/* How the end of a body is told. */
enum http_framing {
    FRAMING_LENGTH,  /* by Content-Length */
    FRAMING_CHUNKED, /* a proxy ends this properly even where its upstream's reply was truncated */
    FRAMING_CLOSE,   /* only by the connection's close, so a truncated body looks complete */
};

struct http_reply {
    CURLcode result;
    const char *detail;   /* why `result` is not CURLE_OK, in libcurl's words */
    bool connected;       /* something accepted the connection */
    bool tls_established; /* and a TLS handshake was finished on it */
    long status;          /* 0: no answer came */
    enum http_framing framing;
    struct bytes head;    /* the start of the body, whatever the status */
    int64_t retry_after;  /* 0: the server did not say */
    int64_t sent;         /* on the loop's clock */
    const char *location; /* where a redirect leads, or "" */
    const char *peer;     /* the numeric address that was connected to, or "" */
};

enum { HTTP_CLIENT_HEAD_BYTES = 4096 };

/* How many brief requests an address has under way. More would only cost handshakes, as these reuse connections. */
static inline size_t http_client_max_short_requests(size_t connections) {
    return MIN(connections / 2, 64);
}

struct http_request {
    const struct http_access *access; /* must outlive the call */
    const char *path;
    int64_t timeout;   /* for the whole reply, from when the request is sent; 0: no limit */
    bool long_running; /* a stream, or a profile that takes its time */
    /* The body of a 2xx reply. Returning false ends the call with CURLE_WRITE_ERROR. It may call
     * http_client_half_close, but nothing else here. Without it, only the head is read. */
    bool (*receive)(void *context, struct bytes chunk);
    void (*done)(void *context, const struct http_reply *reply);
    void *context;
};

struct http_client;
struct http_call;

struct http_client *http_client_new(struct loop *loop);

/* Every call must have ended. */
void http_client_free(struct http_client *client);

/* Sets `*handle`, and clears it again just before `done`, which always comes in a later turn. */
void http_client_get(struct http_client *client, struct http_request request, struct http_call **handle);

/* Drops the call without `done`, and clears `*handle`, which may be NULL already. */
void http_client_cancel(struct http_call **handle);

/* When it left the line, on the loop's clock; 0 while it waits. */
int64_t http_client_sent_time(const struct http_call *call);

/* That of the reply; 0 until its header has come. */
long http_client_status(const struct http_call *call);

/* Closes our sending side. Go takes that as the end of a profile or trace, and sends what it has.
 * False if the request has not gone out yet. */
bool http_client_half_close(struct http_call *call);
