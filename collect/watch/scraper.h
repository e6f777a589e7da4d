/* Polls one of a service's metrics endpoints. Nothing of the replies is stored. */
#pragma once

#include "core/target.h"
#include "model/series.h"

enum scraper_kind {
    SCRAPER_PROMETHEUS,
    SCRAPER_JSON,     /* go-metrics or expvar */
    SCRAPER_INDEX,    /* net/http/pprof's index page, whose goroutine count is reported as go_goroutines */
    SCRAPER_LIVENESS, /* it gives no metrics, and only shows that the service answers */
};

struct scraper {
    /* The owner sets these, and zeroes the rest. */
    struct target *target;
    enum scraper_kind kind;
    const struct endpoint *endpoint; /* NULL for SCRAPER_LIVENESS */
    const char *path;
    struct string_list prefixes; /* lines of Prometheus text that start with none of these are not parsed */
    /* Called after each request. After a failure there are no series. Both arguments are borrowed. */
    void (*done)(struct scraper *scraper, const struct pool *pool, const struct series_set *series);
    void *owner;

    bool has_result; /* a request has ended */
    bool answered;   /* the latest one got a reply, with any status */
    bool refused;    /* that reply was for lack of a permission */

    /* Private to scraper.c. */
    struct http_call *call;
    struct buffer body; /* the part that will be parsed */
    struct buffer line; /* an unfinished line of Prometheus text */
    uint64_t received;
    int64_t requested_at, paused_until;
};

/* Does nothing while a request is in progress, or during the pause after a large reply. */
void scraper_poll(struct scraper *scraper);

/* How long the current request has been waiting for its reply, or 0. */
int64_t scraper_waited(const struct scraper *scraper);

void scraper_close(struct scraper *scraper);
