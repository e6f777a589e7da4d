/* One collection: its targets, its clock, and what their sources share.
 * The command layer makes it, adds targets, and then calls run_preflight, run_begin, run_collect and run_finish. */
#pragma once

#include "base/vec.h"
#include "core/schedule.h"
#include "net/http_client.h"
#include "options/options.h"
#include "services/catalog.h"
#include "store/spool.h"

/* How long answers are waited for after the time is up, and after a signal. */
#define RUN_GRACE (10 * SECOND)
#define RUN_GRACE_INTERRUPTED (6 * SECOND)

enum run_phase {
    RUN_PREPARING,
    RUN_WAITING,   /* a watch, with only the sources that can rest */
    RUN_SWITCHING, /* those are being closed, and what is under way is dropped without a word */
    RUN_COLLECTING,
    RUN_STOPPING,
    RUN_OVER,
};
enum message_level { MESSAGE_INFO, MESSAGE_WARNING };

/* How a run reaches the user. */
struct run_observer {
    void (*say)(void *context, enum message_level tone, const char *message);
    void (*progress)(void *context); /* a few times a second, and at each snapshot */
    void *context;
};

struct run {
    const struct options *options;
    const struct catalog *catalog;
    struct run_observer observer;
    struct arena *arena;
    struct loop *loop;
    struct http_client *client;
    struct redactor *redactor;
    struct manifest *manifest;
    struct bundle_output output;
    struct arena *output_arena;
    struct spool *spool; /* from run_begin on */
    VEC(struct target *) targets;
    struct launch *launch;        /* the command, or NULL */
    struct native *native;        /* see native_of */
    struct message_dedup *chorus; /* see core/message_dedup.h */

    capture_set captures;
    struct schedule schedule;
    size_t snapshot_count; /* how many have come due */
    enum run_phase phase;
    bool interrupted; /* the collection was cut short */
    bool signalled;   /* the user has asked for an end, at any time */
    size_t failure_count;

    struct timer snapshot_timer, progress_timer, grace_timer;
    struct fd_watch signals;
    int64_t clock_offset; /* how far the system's clock has been set since the start */
};

/* `options` and `catalog` are borrowed. */
struct error *run_new(const struct options *options, const struct catalog *catalog, struct run_observer observer,
                      struct run **made) MUST_USE;
void run_free(struct run *run);
DEFINE_AUTO(run, run_free)

/* Finds out what each target is, and how it is reached. It fails if none can be. */
struct error *run_preflight(struct run *run) MUST_USE;

/* Makes the spool and starts the clock. From here on, SIGINT, SIGTERM and SIGHUP are blocked and read by the loop:
 * a source that starts a child process has to unblock them there. */
struct error *run_begin(struct run *run) MUST_USE;

/* Starts the clock again, on another schedule. No source may be open. */
void run_reschedule(struct run *run, struct schedule schedule);

/* After run_finish: forgets that bundle, so that run_begin can start another of the same targets. */
void run_reset(struct run *run);

/* Returns when every source has been closed. */
void run_collect(struct run *run);

/* The same for targets whose processes have all ended: only the files that they have left are read. */
void run_collect_after_exit(struct run *run);

/* Ends the collection before its time, because what was watched has ended. The bundle counts as complete. */
void run_end_early(struct run *run);

/* Writes the bundle. Where packing fails, the spool's folder is the bundle. Returns its path. */
const char *run_finish(struct run *run);

/* What --patience says, or else `usual`. */
static inline int64_t run_patience(const struct run *run, int64_t usual) {
    return run->options->timeout ? run->options->timeout : usual;
}

/* The date now, by the run's steady clock. */
int64_t run_date(const struct run *run);

/* Tells the user, with secrets masked. */
void run_say(struct run *run, enum message_level tone, const char *format, ...) PRINTF_LIKE(3, 4);
