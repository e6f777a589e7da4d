/* Gets one endpoint into one file, again and again. A reply is spooled as it arrives, and can be kept only if all of
 * it came and it has the right shape. A fetch never has two requests under way, so a slow server gets no pile. */
#pragma once

#include "connect/http_result.h"
#include "core/target.h"
#include "sources/http/body.h"
#include "sources/http/go_budget.h"

/* For a whole reply, beyond the seconds that it is asked to take. */
#define FETCH_TIMEOUT (30 * SECOND)

struct fetch {
    /* Its owner sets these, and zeroes the rest. */
    struct target *target;
    const struct http_access *access; /* NULL: the target's */
    const struct endpoint *endpoint;
    enum capture capture;
    enum body_type body;
    const char *kind;        /* for the manifest */
    const char *path, *name; /* for fetch_snapshot */
    bool optional;           /* as an endpoint can be */
    unsigned retries;        /* how often a busy server is asked again before `done` */
    uint64_t soft_limit;     /* past this many bytes the server is hurried; 0: never */
    /* Optional, for fetch_snapshot: called right before the request, which is not sent if it returns false. */
    bool (*prepare)(struct fetch *fetch);
    /* Gets the outcome, and calls fetch_finish unless it deals with that itself. NULL does only that. */
    void (*done)(struct fetch *fetch);
    void *owner;

    /* The latest outcome. */
    enum http_result result;
    char *reason; /* unless it is HTTP_RESULT_OK */
    long status;
    int64_t sent;        /* on the loop's clock */
    int64_t retry_delay; /* what to wait before asking again */
    struct profile_summary summary;
    struct spool_file *file; /* with HTTP_RESULT_OK; dropped after `done`, unless that takes it */
    size_t snapshot;
    struct request_cost cost; /* as it was admitted */
    bool half_closed;

    bool has_succeeded;          /* it has succeeded before */
    bool disabled;               /* it is not asked for again */
    bool is_denied;              /* and that has lasted */
    bool skip_reported;          /* the user knows */
    bool absence_reported;       /* the manifest has it */
    bool has_seen_complete_body; /* a reply has had a proper end, so this server's are expected to */

    struct denials denials;
    char *request_path, *file_name;
    int64_t seconds;
    uint64_t received;
    struct buffer buffered; /* of that, what is not in `file` yet */
    struct http_call *call;
    struct timer retry;
    unsigned attempts;
    bool has_pending_snapshot; /* a snapshot came while it was busy */
    size_t pending_snapshot;
};

/* `seconds` is how long the server is asked to take. The fetch must not be busy. */
void fetch_start(struct fetch *fetch, const char *path, const char *file, int64_t seconds);

/* Gets `path` into `name` in the snapshot's folder: now, or when the request before has ended. */
void fetch_snapshot(struct fetch *fetch, size_t snapshot);

/* Charges the next request to the target's budget. If it can't be afforded, it is left out, and the result false. */
bool fetch_admit(struct fetch *fetch, struct request_cost cost, enum request_priority priority);

/* Lists the file that was about to be fetched as absent. The first time, it also tells the user and adds a note. */
void fetch_skip_for_budget(struct fetch *fetch, const char *reason);

/* For a snapshot whose request has waited until the next snapshot, or until the run's end. */
void fetch_skip_snapshot(struct fetch *fetch, size_t snapshot);
void fetch_abandon_snapshot(struct fetch *fetch, size_t snapshot);

/* Keeps the file, or gives an account of what went wrong. True if it was kept. */
bool fetch_finish(struct fetch *fetch);

/* Words HTTP_RESULT_BUSY: "the server <verb> busy (…)", but only if it has said so. The caller frees it. */
char *fetch_explain_wait(const struct fetch *fetch, const char *verb);

/* Enters the failure of a fetch whose last verdict was HTTP_RESULT_BUSY. */
void fetch_give_up(struct fetch *fetch);

/* Opens the file that has just arrived. NULL if it can't be. */
struct stream *fetch_read(struct fetch *fetch);

bool fetch_busy(const struct fetch *fetch);

/* When the run stops: has a profile or a trace end now, with what it has, unless it is about to end by itself. */
void fetch_stop(struct fetch *fetch);

/* What is still under way has failed, unless it is only the last snapshot's file of a target that answers. */
void fetch_close(struct fetch *fetch);

/* Whether the target is to be asked for that kind of profile. */
bool fetch_is_offered(const struct target *target, enum capture capture);

/* A fetch of one of net/http/pprof's endpoints. It is off unless that is wanted and offered, and says so if need be. */
struct fetch fetch_of_profile(struct target *target, enum capture capture, void (*done)(struct fetch *), void *owner);

/* Readies such a fetch for fetch_snapshot. `endpoint` follows the product's pprof path. */
void fetch_set_endpoint(struct fetch *fetch, const char *endpoint, const char *name);

/* Adds such a request to a dry run, if it is wanted and offered. */
struct dry_run_plan;
void fetch_describe_profile(const struct target *target, struct dry_run_plan *plan, enum capture capture,
                            const char *endpoint, const char *name, const char *when);
