/* Asynchronous HTTP GET. No redirect is followed.
 *
 * Requests are queued, so that no address gets more connections than its access allows. Half of them are reserved for
 * short requests, so that long-running streams can't starve those.
 *
 * The rest of this folder supports it: loop.h is the event loop that drives libcurl, http_access.h has the settings for
 * one service, address.h and url.h parse addresses, proxy.h picks a proxy, and libcurl.h hides version differences. */
#pragma once

#include "net/http_access.h"
#include "net/loop.h"

/* How the end of a body is marked. */
enum http_framing {
    FRAMING_LENGTH,  /* Content-Length */
    FRAMING_CHUNKED, /* a proxy ends this properly even if its upstream's reply was truncated */
    FRAMING_CLOSE,   /* only by closing the connection, so a truncated body looks complete */
};

struct http_reply {
    CURLcode result;
    const char *detail;   /* describes a `result` other than CURLE_OK */
    bool connected;       /* the connection was accepted */
    bool tls_established; /* a TLS handshake was completed */
    long status;          /* 0 if there was no reply */
    enum http_framing framing;
    struct bytes head;    /* the start of the body, whatever the status */
    int64_t retry_after;  /* 0 if the server did not say */
    int64_t sent;         /* on the loop's clock */
    const char *location; /* a redirect's target, or "" */
    const char *peer;     /* the IP address that was connected to, or "" */
};

enum { HTTP_CLIENT_HEAD_BYTES = 4096 };

/* How many short requests to one address run at once. They reuse connections, so more would only add handshakes. */
static inline size_t http_client_max_short_requests(size_t connections) {
    return MIN(connections / 2, 64);
}

struct http_request {
    const struct http_access *access; /* must outlive the call */
    const char *path;
    int64_t timeout;   /* for the whole reply, counted from when the request is sent; 0 for none */
    bool long_running; /* a stream, or a profile with a duration */
    /* Receives the body of a 2xx reply. Returning false ends the call with CURLE_WRITE_ERROR. Of the functions here it
     * may call only http_client_half_close. If it is NULL, only the head is read. */
    bool (*receive)(void *context, struct bytes chunk);
    void (*done)(void *context, const struct http_reply *reply);
    void *context;
};

struct http_client;
struct http_call;

struct http_client *http_client_new(struct loop *loop);

/* Every call must have ended. */
void http_client_free(struct http_client *client);

/* Sets `*handle`, and clears it just before `done` is called, which is always in a later iteration of the loop. */
void http_client_get(struct http_client *client, struct http_request request, struct http_call **handle);

/* Ends the call without calling `done`, and clears `*handle`, which may already be NULL. */
void http_client_cancel(struct http_call **handle);

/* Returns when the request left the queue, on the loop's clock, or 0 if it is still waiting. */
int64_t http_client_sent_time(const struct http_call *call);

/* Returns the reply's status, or 0 until its header has arrived. */
long http_client_status(const struct http_call *call);

/* Shuts down the sending side of the connection. Go then ends a profile or trace early, and sends what it has.
 * Returns false if the request has not been sent yet. */
bool http_client_half_close(struct http_call *call);

/* Half-closes every long-running request that has been sent with `access`. It may be called from `receive`. */
void http_client_end_long_requests(struct http_client *client, const struct http_access *access);

/* While the address of `access` is paused, requests to it wait in their queues. Those that were sent carry on. */
void http_client_set_paused(struct http_client *client, const struct http_access *access, bool is_paused);
