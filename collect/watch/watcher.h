/* watch/ implements --watch: it waits until a condition is met on any of a run's targets, and then collects.
 *
 *   condition.h           parses --when, whose names are those in builtin_metric.h and the service's own metrics
 *   target_metrics.h      reads those for one target, from /proc (proc_metrics.h) or over HTTP (scraper.h and
 *                         series_watch.h), and keeps their history (time_series.h)
 *   trigger.h             evaluates the conditions for one target
 *   missing_metrics.h     reports a metric that can't be read
 *   snapshot_history.h    takes the snapshots from before the trigger
 *   output_dir.h          names the bundles, and measures those that exist
 *
 * Each bundle takes run_begin, watcher_wait, watcher_collect and run_finish, and then run_reset before the next. */
#pragma once

#include "watch/snapshot_history.h"
#include "watch/trigger.h"

/* Why the wait has ended. */
enum watcher_cause {
    WATCHER_STOPPED, /* by a signal or an error; there is nothing to collect */
    WATCHER_MET,
    WATCHER_ASKED, /* by SIGUSR1 */
    WATCHER_GONE,  /* every process has exited, so there are only the snapshots from before */
};

/* The condition that is nearest to being met, and its target. */
struct nearest_condition {
    const struct watch_trigger *trigger;
    const struct condition_state *state;
};

struct watcher {
    struct run *run;
    VEC(struct watch_trigger *) triggers; /* one for each target */
    struct snapshot_history history;
    struct timer check_timer;
    struct fd_watch sigusr1;
    bool got_sigusr1;
    int64_t cool_down_end; /* on the loop's clock; the caller sets it */
    struct error *error;
};

/* The run must have had its preflight. Both arguments are borrowed. */
struct error *watcher_new(struct run *run, const struct conditions *conditions, struct watcher **out) MUST_USE;
void watcher_free(struct watcher *watcher);
DEFINE_AUTO(watcher, watcher_free)

/* It fails if a condition names a built-in metric that no target has. */
struct error *watcher_wait(struct watcher *watcher, enum watcher_cause *cause) MUST_USE;

/* Records the cause in the bundle, and collects what follows it. */
void watcher_collect(struct watcher *watcher, enum watcher_cause cause);

struct nearest_condition watcher_nearest(const struct watcher *watcher);

/* Whether nothing is left to watch. A target with an address never counts as gone, since it may come back. */
bool watcher_are_all_gone(const struct watcher *watcher);
