/* Waits until a condition is met on any of a run's targets, and then collects.
 * For each bundle: run_begin, watcher_wait, watcher_collect and run_finish; and before the next, run_reset. */
#pragma once

#include "watch/snapshot_history.h"
#include "watch/trigger.h"

enum watcher_cause {
    WATCHER_STOPPED, /* by a signal, with nothing to collect */
    WATCHER_MET,
    WATCHER_ASKED, /* by SIGUSR1 */
    WATCHER_GONE,  /* every process has ended, so there is only the time before */
};

/* The condition that is nearest to being met, and where. */
struct nearest_condition {
    const struct watch_trigger *sentry;
    const struct condition_state *standing;
};

struct watcher {
    struct run *run;
    VEC(struct watch_trigger *) sentries;
    struct snapshot_history recent;
    struct timer check_timer;
    struct fd_watch requests;
    bool asked;
    int64_t rests_until; /* the end of the cool-down, on the loop's clock; for the caller to set */
    struct error *failure;
};

/* The run's targets must have been met. Both are borrowed. */
struct error *watcher_new(struct run *run, const struct conditions *conditions, struct watcher **made) MUST_USE;
void watcher_free(struct watcher *watcher);
DEFINE_AUTO(watcher, watcher_free)

/* It fails if a condition names a figure that no target shows. */
struct error *watcher_wait(struct watcher *watcher, enum watcher_cause *cause) MUST_USE;

/* Enters the cause in the bundle, and collects what comes after it. */
void watcher_collect(struct watcher *watcher, enum watcher_cause cause);

struct nearest_condition watcher_nearest(const struct watcher *watcher);

/* Whether nothing is left to watch: an address may come back, and a process never does. */
bool watcher_are_all_gone(const struct watcher *watcher);
