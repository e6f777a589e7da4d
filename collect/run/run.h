/* run/ drives one collection. The command layer creates a run, adds targets to it, and then calls:
 *
 *   run_preflight    preflight.c    detects each target's product, and finds its credentials and its process
 *   run_begin        run.c          opens the spool, and starts the clock
 *   run_collect      run.c          runs the sources in source_table.c on the event loop, until the time is up
 *   run_finish       finish.c       writes the derived files, applies --pseudonymize and --max-size, and packs
 *
 * Nothing below run/ includes this header. Sources get the read-only `context`. */
#pragma once

#include "core/target_list.h"

struct run {
    struct run_context context;
    struct reporter reporter;
    struct target_list targets;
    VEC(struct source_set *) sources; /* one for each target, while they are open */
    struct launch *launch;            /* the command after `--`, or NULL */

    struct bundle_output output;
    struct arena *output_arena; /* lives as long as one bundle */

    struct timer snapshot_timer, progress_timer, grace_timer;
    struct fd_watch signals;
    bool signalled;       /* the user has asked to stop, in any phase */
    int64_t clock_offset; /* how far the system clock has been stepped since the start */
};

/* `options` and `catalog` are borrowed. `*out` may be set even on failure. */
struct error *run_new(const struct options *options, const struct catalog *catalog, struct run_observer observer,
                      struct run **out) MUST_USE;
void run_free(struct run *run);
DEFINE_AUTO(run, run_free)

/* Adds the command after `--` as the target. It fails if there is no such program. */
struct error *run_add_command(struct run *run) MUST_USE;

/* Finds out what each target is, and how it is reached. It fails if no target has any evidence to give. */
struct error *run_preflight(struct run *run) MUST_USE;

/* Opens the spool and starts the clock. From here on, SIGINT, SIGTERM and SIGHUP are blocked and read by the loop, so a
 * source that starts a child process has to unblock them in the child. */
struct error *run_begin(struct run *run) MUST_USE;

/* Collects until the time is up, and returns when every source has been closed. */
void run_collect(struct run *run);

/* Writes the bundle, and returns its path. If packing fails, the spool's folder is the bundle. */
const char *run_finish(struct run *run);

/* The rest is for a watch, which writes several bundles, and drives the sources itself while it waits. */

/* Restarts the clock with another schedule. No source may be open. */
void run_reschedule(struct run *run, struct schedule schedule);

/* Each enters `phase` first. */
void run_open_sources(struct run *run, enum run_phase phase);
void run_close_sources(struct run *run, enum run_phase phase);

/* Whether the native sources have cached any symbols. */
bool run_has_symbol_cache(const struct run *run);

/* No source may be open. */
void run_clear_symbol_cache(struct run *run);

/* Like run_collect, for targets whose processes have all exited: only their logs are read. */
void run_collect_after_exit(struct run *run);

/* Call it after run_finish, so that run_begin can start another bundle of the same targets. */
void run_reset(struct run *run);
