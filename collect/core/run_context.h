/* core/ is the bottom of the collector: what a source, and the code that finds targets, may know of a run.
 *
 *   run_context.h    the options, the event loop and the schedule; read-only for everything below run/
 *   target.h         one thing to collect from, and the calls that store its files and report its failures
 *   target_list.h    all targets of a run
 *   reporter.h       where those calls lead: the spool, the manifest and the user's terminal
 *   schedule.h       when the snapshots are due
 *
 * A source includes only target.h, and reaches the context through `target->context`. */
#pragma once

#include "core/schedule.h"
#include "net/http_client.h"
#include "options/options.h"
#include "redact/redact.h"

/* How long replies are waited for after the run's time is up, and after a signal. */
#define RUN_GRACE (10 * SECOND)
#define RUN_GRACE_INTERRUPTED (6 * SECOND)

enum run_phase {
    RUN_PREPARING,
    RUN_WAITING,   /* a watch waits for its condition; only sources with `runs_while_waiting` are open */
    RUN_SWITCHING, /* those sources are being closed; their unfinished requests are not failures */
    RUN_COLLECTING,
    RUN_STOPPING, /* the time is up, and the last replies are waited for */
    RUN_OVER,
};

struct run_context {
    const struct options *options;
    struct arena *arena; /* lives as long as the run */
    struct loop *loop;
    struct http_client *client;
    struct redactor *redactor;
    struct native *native; /* the native sources' symbol cache; NULL in a build without them */

    size_t target_count;
    capture_set captures; /* fewer than the options say while a watch waits */
    struct schedule schedule;
    size_t snapshot_count; /* how many have come due */
    enum run_phase phase;
    bool interrupted; /* a signal ended the collection early */
};

/* The value of --patience, or else `default_timeout`. */
static inline int64_t run_context_timeout(const struct run_context *ctx, int64_t default_timeout) {
    return ctx->options->timeout ? ctx->options->timeout : default_timeout;
}

/* The current date by the run's monotonic clock. */
static inline int64_t run_context_date(const struct run_context *ctx) {
    return schedule_date(&ctx->schedule, loop_now());
}
