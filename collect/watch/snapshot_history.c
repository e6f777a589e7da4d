#include "watch/snapshot_history.h"

#include "core/target_report.h"
#include "run/source_table.h"

#define FOREVER (36500 * 24 * HOUR)

#define CHEAP_CAPTURES \
    (CAPTURE_BIT(CAPTURE_HEAP) | CAPTURE_BIT(CAPTURE_GOROUTINE) | CAPTURE_BIT(CAPTURE_MUTEX) | \
     CAPTURE_BIT(CAPTURE_BLOCK) | CAPTURE_BIT(CAPTURE_THREAD) | CAPTURE_BIT(CAPTURE_METRICS) | \
     CAPTURE_BIT(CAPTURE_HOST))

enum { SNAPSHOTS_BETWEEN_RESTARTS = 40, MAX_REMEMBERED_WARNINGS = 200 };

/* The symbol cache and the sets of printed warnings only grow, and a watch may last for months. */
static void limit_memory(struct snapshot_history *history, size_t snapshot) {
    struct run *run = history->run;
    if (run_has_symbol_cache(run) && snapshot >= history->last_restart + SNAPSHOTS_BETWEEN_RESTARTS) {
        run_close_sources(run, RUN_SWITCHING);
        run_clear_symbol_cache(run);
        run_open_sources(run, RUN_WAITING);
        history->last_restart = snapshot;
    }
    vec_each(target, &run->targets)
        if (target_warning_count(*target) > MAX_REMEMBERED_WARNINGS)
            target_reset_warnings(*target);
}

int64_t snapshot_history_start(const struct snapshot_history *history) {
    const struct schedule *schedule = &history->run->context.schedule;
    return schedule_date(schedule, schedule_due(schedule, history->oldest));
}

static void remove_before(struct snapshot_history *history, size_t snapshot) {
    struct reporter *reporter = &history->run->reporter;
    history->oldest = snapshot;
    int64_t start = snapshot_history_start(history);
    manifest_set_start(reporter->manifest, start);
    spool_remove_before(reporter->spool, start - MILLISECOND);
}

static void remove_old_snapshots(struct snapshot_history *history, size_t current) {
    const struct run *run = history->run;
    size_t max_age = (size_t)(run->context.options->watch.keep / run->context.schedule.interval);
    if (history->oldest + max_age < current)
        remove_before(history, current - max_age);
    /* Half of the spool's limit is left for the collection after the trigger. */
    while (history->oldest < current && spool_is_half_full(run->reporter.spool))
        remove_before(history, history->oldest + 1);
}

static void on_snapshot_due(void *context) {
    struct snapshot_history *history = context;
    struct run *run = history->run;
    const struct schedule *schedule = &run->context.schedule;
    size_t snapshot = schedule_latest(schedule, loop_now());
    remove_old_snapshots(history, snapshot);
    limit_memory(history, snapshot);
    vec_each(set, &run->sources)
        source_table_snapshot(*set, snapshot);
    loop_arm(run->context.loop, &history->timer, schedule_due(schedule, snapshot + 1));
}

void snapshot_history_open(struct snapshot_history *history, struct run *run) {
    const struct options *options = run->context.options;
    *history = (struct snapshot_history){.run = run, .timer = {.fire = on_snapshot_due, .context = history}};
    int64_t interval = schedule_plan(options->watch.keep, options->interval).interval;
    run_reschedule(run, schedule_plan(FOREVER, interval));
    run->context.captures &= CHEAP_CAPTURES;
    run_open_sources(run, RUN_WAITING);
    on_snapshot_due(history);
}

void snapshot_history_close(struct snapshot_history *history) {
    struct run *run = history->run;
    loop_disarm(run->context.loop, &history->timer);
    run_close_sources(run, RUN_SWITCHING);
    run->context.captures = capture_chosen(run->context.options->captures);
}
