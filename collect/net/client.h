/* HTTP GET on the event loop. Requests wait in line so that no address gets more connections than its access allows.
 * Half of those are kept for brief requests, which streams therefore can't starve. No redirect is followed. */
#pragma once

#include "net/access.h"
#include "net/loop.h"

/* How the end of a body is told. */
enum framing {
    FRAMING_LENGTH,  /* by Content-Length */
    FRAMING_CHUNKED, /* a proxy ends this properly even where its upstream's reply was truncated */
    FRAMING_CLOSE,   /* only by the connection's close, so a truncated body looks complete */
};

struct reply {
    CURLcode result;
    const char *detail; /* why `result` is not CURLE_OK, in libcurl's words */
    bool connected;     /* something accepted the connection */
    bool secured;       /* and a TLS handshake was finished on it */
    long status;        /* 0: no answer came */
    enum framing framing;
    struct bytes head;    /* the start of the body, whatever the status */
    int64_t retry_after;  /* 0: the server did not say */
    int64_t sent;         /* on the loop's clock */
    const char *location; /* where a redirect leads, or "" */
    const char *peer;     /* the numeric address that was connected to, or "" */
};

enum { CLIENT_HEAD_BYTES = 4096 };

/* How many brief requests an address has under way. More would only cost handshakes, as these reuse connections. */
static inline size_t client_brief_width(size_t connections) {
    return MIN(connections / 2, 64);
}

struct request {
    const struct access *access; /* must outlive the call */
    const char *path;
    int64_t patience; /* for the whole reply, from when the request is sent; 0: no limit */
    bool lasting;     /* a stream, or a profile that takes its time */
    /* The body of a 2xx reply. Returning false ends the call with CURLE_WRITE_ERROR. It may call client_hurry, but
     * nothing else here. Without it, only the head is read. */
    bool (*receive)(void *context, struct bytes chunk);
    void (*done)(void *context, const struct reply *reply);
    void *context;
};

struct client;
struct call;

struct client *client_new(struct loop *loop);

/* Every call must have ended. */
void client_free(struct client *client);

/* Sets `*handle`, and clears it again just before `done`, which always comes in a later turn. */
void client_get(struct client *client, struct request request, struct call **handle);

/* Drops the call without `done`, and clears `*handle`, which may be NULL already. */
void client_cancel(struct call **handle);

/* When it left the line, on the loop's clock; 0 while it waits. */
int64_t client_sent(const struct call *call);

/* That of the reply; 0 until its header has come. */
long client_status(const struct call *call);

/* Closes our sending side. Go takes that as the end of a profile or trace, and sends what it has.
 * False if the request has not gone out yet. */
bool client_hurry(struct call *call);
