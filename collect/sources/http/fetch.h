/* sources/http/ has the sources that ask a service over HTTP.
 *
 *   Go's pprof      cpu_profile.c, heap_profile.c (with memstats.h), goroutine_count.c, goroutine_profiles.c,
 *                   contention_profiles.c and execution_trace.c
 *   any product     service_documents.c and log_stream.c, as its YAML file lists them
 *   Kubernetes      pod_log.c and pod_state.c
 *
 * Most are built on `struct fetch`, which downloads one endpoint into one file, repeatedly. The reply is spooled as it
 * arrives, and is kept only if it is complete and has the right format (body.h). A fetch never has two requests in
 * progress, so they don't pile up on a slow server. A profile is requested only if the service can afford the memory
 * that it takes (go_budget.h, with go_cost.h and go_stats.h). */
#pragma once

#include "connect/http_result.h"
#include "sources/http/body.h"
#include "sources/http/go_budget.h"
#include "sources/source.h"

/* For a whole reply, on top of the seconds that the server is asked to take. */
#define FETCH_TIMEOUT (30 * SECOND)

enum { FETCH_DEFAULT_RETRIES = 2 };

struct fetch {
    /* The owner sets these, and zeroes the rest. */
    struct target *target;
    const struct http_access *access; /* NULL: the target's */
    const struct endpoint *endpoint;
    enum capture capture;
    enum body_type body;
    const char *kind;        /* for the manifest */
    const char *path, *name; /* the request's path and the file's name, for fetch_snapshot */
    bool optional;           /* a refusal, or a reply of the wrong format, counts as absent */
    unsigned retries;        /* how often a busy server is asked again before `done` is called */
    uint64_t soft_limit;     /* after this many bytes the server is asked to finish; 0: never */
    /* Optional. fetch_snapshot calls it right before the request, which is not sent if it returns false. */
    bool (*prepare)(struct fetch *fetch);
    /* Gets the result, and calls fetch_finish unless it handles the result itself. If NULL, fetch_finish is called. */
    void (*done)(struct fetch *fetch);
    void *owner;

    /* The latest request and its result. */
    char *request_path, *file_name;
    int64_t seconds;
    size_t snapshot;
    struct request_cost cost; /* as it was admitted */
    int64_t sent;             /* on the loop's clock */
    unsigned attempts;
    uint64_t received;
    bool half_closed; /* the server has been asked to finish early */
    enum http_result result;
    long status;
    char *reason;        /* NULL for HTTP_RESULT_OK */
    int64_t retry_delay; /* how long to wait before the next request */
    struct profile_summary summary;
    struct spool_file *file; /* for HTTP_RESULT_OK; it is discarded after `done`, unless that takes it */

    /* Over all requests. */
    bool has_succeeded;
    bool disabled;  /* no more requests are sent */
    bool is_denied; /* the endpoint has been refused or absent for a while */

    /* Private to fetch.c. */
    struct denials denials;
    bool skip_reported, absence_reported;
    bool has_seen_complete_body; /* so this server's replies are expected to end properly */
    struct buffer buffered;      /* what has been received, and is not in `file` yet */
    struct http_call *call;
    struct timer retry;
    bool has_pending_snapshot; /* a snapshot came due while a request was in progress */
    size_t pending_snapshot;
};

/* Sends a request. `seconds` is how long the server is asked to take. The fetch must not be busy. */
void fetch_start(struct fetch *fetch, const char *path, const char *file, int64_t seconds);

/* Downloads `path` into `name` in the snapshot's folder: now, or when the previous request has ended. */
void fetch_snapshot(struct fetch *fetch, size_t snapshot);

/* Charges the next request to the target's budget. If it can't be afforded, this skips it and returns false. */
bool fetch_admit(struct fetch *fetch, struct request_cost cost, enum request_priority priority);

/* Lists the file that was about to be fetched as absent. The first time, it also warns and adds a note. */
void fetch_skip_for_budget(struct fetch *fetch, const char *reason);

/* Each reports a snapshot whose request was never sent: it waited until the next snapshot, or until the run's end. */
void fetch_skip_snapshot(struct fetch *fetch, size_t snapshot);
void fetch_abandon_snapshot(struct fetch *fetch, size_t snapshot);

/* Keeps the file, or reports what went wrong. Returns true if it was kept. */
bool fetch_finish(struct fetch *fetch);

/* Describes HTTP_RESULT_BUSY as "the server <verb> busy (…)", if the server said so. The caller frees it. */
char *fetch_explain_wait(const struct fetch *fetch, const char *verb);

/* Records the failure of a fetch whose last result was HTTP_RESULT_BUSY. */
void fetch_give_up(struct fetch *fetch);

/* Opens the file that has just arrived. Returns NULL if there is none. */
struct stream *fetch_read(struct fetch *fetch);

bool fetch_busy(const struct fetch *fetch);

/* For the end of the run: has the server end a profile or a trace now, unless it is about to end anyway. */
void fetch_stop(struct fetch *fetch);

/* A request that is still in progress is a failure, unless it is just the last snapshot's of a target that answers. */
void fetch_close(struct fetch *fetch);
