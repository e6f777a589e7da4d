/* sources/ gathers the evidence. A source collects one kind of it from one target:
 *
 *   http/      Go's pprof endpoints, a product's documents and log stream, and Kubernetes pods
 *   disk/      log files, the journal, the kernel's log and --include
 *   native/    perf events and /proc, for any process
 *   dotnet/    the .NET diagnostics socket
 *   jvm/       the JVM's attach socket and counters
 *   here       the command after `--`, system.json and process events
 *
 * A new source is one file, and one row in run/source_table.c. It runs on the event loop, so it must not block. It
 * stores files and reports failures through core/target.h. Sources don't call each other, and leave no flags for each
 * other on the target: what one needs of another passes through the hooks below. */
#pragma once

#include "core/target.h"

/* Takes one line of --dry-run, such as "GET /metrics", "<snapshot>/metrics.prom", "at each snapshot". */
struct dry_run_plan {
    void (*add)(struct dry_run_plan *plan, const char *action, const char *file, const char *when);
};

struct source {
    /* Lists what the source would do, without doing any of it. */
    void (*describe)(const struct target *target, struct dry_run_plan *plan);

    /* Starts collecting. Returns the source's state, or NULL if it has nothing to do for this target. */
    void *(*open)(struct target *target);

    /* Optional. Called when all of the target's sources are open. `is_sampled` says whether any `is_sampling`. */
    void (*start)(void *state, bool is_sampled);

    /* Optional. The first comes right after `start`. The last comes right before `stop`, unless the run ends early. */
    void (*snapshot)(void *state, size_t snapshot);

    /* Optional. The time is up, or the run was interrupted: start nothing new, and finish what is in progress. */
    void (*stop)(void *state);

    /* Optional, and called only after `stop`. Whether the run should keep waiting for it, within the grace period. */
    bool (*busy)(const void *state);

    /* Keeps what can be kept, records a failure for what is still in progress, and frees the state. */
    void (*close)(void *state);

    /* Optional. Whether this source has the kernel sample the target's stacks. */
    bool (*is_sampling)(const void *state);

    /* Optional, for a source that learns the names of JIT-compiled functions late. While it is open, it gets the
     * target's native profiles, with its state as the context. It copies them, and calls target_write_profile later. */
    profile_handler *defer_profile;

    /* The source also runs while a watch waits, which may be for months. So it is cheap, stores only whole files, does
     * not grow, and can be closed without `stop`. */
    bool runs_while_waiting;
};
