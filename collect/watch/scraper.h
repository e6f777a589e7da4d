/* One place where a service tells its numbers, asked again and again. Nothing of it is stored. */
#pragma once

#include "core/target.h"
#include "model/series.h"

enum scraper_kind {
    SCRAPER_PROMETHEUS,
    SCRAPER_JSON,     /* go-metrics or expvar */
    SCRAPER_INDEX,    /* net/http/pprof's page, whose count of goroutines is given as go_goroutines */
    SCRAPER_LIVENESS, /* it gives nothing, but shows that the service answers */
};

struct scraper {
    /* Its owner sets these, and zeroes the rest. */
    struct target *target;
    enum scraper_kind kind;
    const struct endpoint *endpoint; /* NULL for the pulse */
    const char *path;
    struct string_list prefixes; /* of the names that matter. Other lines of Prometheus text are not parsed */
    /* Gets each outcome. After a failure there are no series. Both are borrowed. */
    void (*done)(struct scraper *feed, const struct pool *pool, const struct series_set *series);
    void *owner;

    bool tried;    /* there has been an outcome */
    bool answered; /* the latest was an answer, of any status */
    bool refused;  /* that was for want of a permission */

    struct http_call *call;
    struct buffer kept, line;
    uint64_t received;
    int64_t asked, rests_until;
};

/* Does nothing while a request is under way, or after a large answer, which is asked for less often. */
void scraper_poll(struct scraper *feed);

/* How long the request that is under way has waited; 0 if there is none. */
int64_t scraper_waited(const struct scraper *feed);

void scraper_close(struct scraper *feed);
