#include "watch/snapshot_history.h"

#include "core/target_report.h"
#include "run/source_table.h"

#define ENDLESS (36500 * 24 * HOUR)

#define CHEAP_CAPTURES \
    (CAPTURE_BIT(CAPTURE_HEAP) | CAPTURE_BIT(CAPTURE_GOROUTINE) | CAPTURE_BIT(CAPTURE_MUTEX) | \
     CAPTURE_BIT(CAPTURE_BLOCK) | CAPTURE_BIT(CAPTURE_THREAD) | CAPTURE_BIT(CAPTURE_METRICS) | \
     CAPTURE_BIT(CAPTURE_HOST))

enum { SNAPSHOTS_BETWEEN_RENEWALS = 40, MAX_TROUBLES_REMEMBERED = 200 };

/* What sources remember, such as names and stacks, only grows, and a watch may last for months. */
static void renew(struct snapshot_history *recent, size_t snapshot) {
    struct run *run = recent->run;
    if (run_has_symbol_cache(run) && snapshot >= recent->renewed + SNAPSHOTS_BETWEEN_RENEWALS) {
        run_close_sources(run, RUN_SWITCHING);
        run_clear_symbol_cache(run);
        run_open_sources(run, RUN_WAITING);
        recent->renewed = snapshot;
    }
    vec_each(target, &run->targets)
        if (target_warning_count(*target) > MAX_TROUBLES_REMEMBERED)
            target_reset_warnings(*target);
}

int64_t snapshot_history_start(const struct snapshot_history *recent) {
    return schedule_date(&recent->run->context.schedule, schedule_due(&recent->run->context.schedule, recent->oldest));
}

/* Half of the spool's room is left for the time after. */
static void drop_old(struct snapshot_history *recent, size_t snapshot) {
    struct run *run = recent->run;
    size_t kept = (size_t)(run->context.options->watch.keep / run->context.schedule.interval);
    bool is_old = recent->oldest + kept < snapshot;
    while (recent->oldest < snapshot && (is_old || spool_is_half_full(run->reporter.spool))) {
        recent->oldest = is_old ? snapshot - kept : recent->oldest + 1;
        is_old = false;
        manifest_set(run->reporter.manifest, "start", manifest_time(snapshot_history_start(recent)));
        spool_remove_before(run->reporter.spool, snapshot_history_start(recent) - MILLISECOND);
    }
}

static void on_snapshot_due(void *context) {
    struct snapshot_history *recent = context;
    struct run *run = recent->run;
    size_t snapshot = schedule_latest(&run->context.schedule, loop_now());
    drop_old(recent, snapshot);
    renew(recent, snapshot);
    vec_each(set, &run->sources)
        source_table_snapshot(*set, snapshot);
    loop_arm(run->context.loop, &recent->timer, schedule_due(&run->context.schedule, snapshot + 1));
}

void snapshot_history_open(struct snapshot_history *recent, struct run *run) {
    const struct options *options = run->context.options;
    *recent = (struct snapshot_history){.run = run, .timer = {.fire = on_snapshot_due, .context = recent}};
    run_reschedule(run, schedule_plan(ENDLESS, schedule_plan(options->watch.keep, options->interval).interval));
    run->context.captures &= CHEAP_CAPTURES;
    run_open_sources(run, RUN_WAITING);
    on_snapshot_due(recent);
}

void snapshot_history_close(struct snapshot_history *recent) {
    loop_disarm(recent->run->context.loop, &recent->timer);
    run_close_sources(recent->run, RUN_SWITCHING);
    recent->run->context.captures = capture_chosen(recent->run->context.options->captures);
}
