#include "watch/snapshot_history.h"

#include "sources/source.h"

#define ENDLESS (36500 * 24 * HOUR)

#define CHEAP_CAPTURES \
    (CAPTURE_BIT(CAPTURE_HEAP) | CAPTURE_BIT(CAPTURE_GOROUTINE) | CAPTURE_BIT(CAPTURE_MUTEX) | \
     CAPTURE_BIT(CAPTURE_BLOCK) | CAPTURE_BIT(CAPTURE_THREAD) | CAPTURE_BIT(CAPTURE_METRICS) | \
     CAPTURE_BIT(CAPTURE_HOST))

enum { SNAPSHOTS_BETWEEN_RENEWALS = 40, MAX_TROUBLES_REMEMBERED = 200 };

static void open_sources(struct run *run) {
    run->phase = RUN_WAITING;
    vec_each(target, &run->targets)
        source_open_all(*target);
}

static void close_sources(struct run *run) {
    run->phase = RUN_SWITCHING;
    vec_each(target, &run->targets)
        source_close_all(*target);
}

/* What sources remember, such as names and stacks, only grows, and a watch may last for months. */
static void renew(struct snapshot_history *recent, size_t snapshot) {
    struct run *run = recent->run;
    if (run->native && snapshot >= recent->renewed + SNAPSHOTS_BETWEEN_RENEWALS) {
        close_sources(run);
        source_forget_all(run);
        open_sources(run);
        recent->renewed = snapshot;
    }
    vec_each(target, &run->targets)
        if (interner_count((*target)->printed_messages) > MAX_TROUBLES_REMEMBERED)
            target_reset_warnings(*target);
}

int64_t snapshot_history_start(const struct snapshot_history *recent) {
    return schedule_date(&recent->run->schedule, schedule_due(&recent->run->schedule, recent->oldest));
}

/* Half of the spool's room is left for the time after. */
static void drop_old(struct snapshot_history *recent, size_t snapshot) {
    struct run *run = recent->run;
    size_t kept = (size_t)(run->options->watch.keep / run->schedule.interval);
    bool is_old = recent->oldest + kept < snapshot;
    while (recent->oldest < snapshot && (is_old || spool_is_half_full(run->spool))) {
        recent->oldest = is_old ? snapshot - kept : recent->oldest + 1;
        is_old = false;
        manifest_set(run->manifest, "start", manifest_time(snapshot_history_start(recent)));
        spool_remove_before(run->spool, snapshot_history_start(recent) - MILLISECOND);
    }
}

static void on_snapshot_due(void *context) {
    struct snapshot_history *recent = context;
    struct run *run = recent->run;
    size_t snapshot = schedule_latest(&run->schedule, loop_now());
    drop_old(recent, snapshot);
    renew(recent, snapshot);
    vec_each(target, &run->targets)
        source_snapshot_all(*target, snapshot);
    loop_arm(run->loop, &recent->timer, schedule_due(&run->schedule, snapshot + 1));
}

void snapshot_history_open(struct snapshot_history *recent, struct run *run) {
    const struct options *options = run->options;
    *recent = (struct snapshot_history){.run = run, .timer = {.fire = on_snapshot_due, .context = recent}};
    run_reschedule(run, schedule_plan(ENDLESS, schedule_plan(options->watch.keep, options->interval).interval));
    run->captures &= CHEAP_CAPTURES;
    open_sources(run);
    on_snapshot_due(recent);
}

void snapshot_history_close(struct snapshot_history *recent) {
    loop_disarm(recent->run->loop, &recent->timer);
    close_sources(recent->run);
    recent->run->captures = capture_chosen(recent->run->options->captures);
}
