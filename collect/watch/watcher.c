#include "watch/watcher.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/units.h"
#include "store/manifest_json.h"
#include "watch/missing_metrics.h"

/* The first interval after a trigger is this short, so that a brief spike has a CPU profile of its own. */
#define FIRST_INTERVAL (2 * SECOND)

#define METRICS_FILE "watch.prom"

static void on_check_due(void *context) {
    struct watcher *watcher = context;
    const struct run_context *ctx = &watcher->run->context;
    int64_t period = ctx->options->watch.check_period;
    /* CPU time is counted in ticks, so a late check must not be followed by one after a short period. */
    int64_t earliest = loop_now() + period * 9 / 10;
    loop_arm(ctx->loop, &watcher->check_timer, MAX(watcher->check_timer.due + period, earliest));
    if (!watcher->error)
        watcher->error = missing_metrics_report(watcher->triggers.items, watcher->triggers.count);
    vec_each(trigger, &watcher->triggers)
        trigger_check(*trigger);
}

static void on_sigusr1(void *context) {
    struct watcher *watcher = context;
    struct signalfd_siginfo info;
    if (read(watcher->sigusr1.fd, &info, sizeof info) == sizeof info)
        watcher->got_sigusr1 = true;
}

struct error *watcher_new(struct run *run, const struct conditions *conditions, struct watcher **out) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    int fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0)
        return error_from_errno(errno, "signals can't be caught");
    sigprocmask(SIG_BLOCK, &signals, NULL);
    struct watcher *watcher = xmalloc(sizeof *watcher);
    *watcher = (struct watcher){
        .run = run,
        .check_timer = {.fire = on_check_due, .context = watcher},
        .sigusr1 = {.readable = on_sigusr1, .context = watcher, .fd = fd},
    };
    vec_each(target, &run->targets)
        vec_push(&watcher->triggers, trigger_new(*target, conditions));
    loop_watch(run->context.loop, &watcher->sigusr1);
    *out = watcher;
    return NULL;
}

void watcher_free(struct watcher *watcher) {
    struct loop *loop = watcher->run->context.loop;
    loop_disarm(loop, &watcher->check_timer);
    loop_unwatch(loop, &watcher->sigusr1);
    close(watcher->sigusr1.fd);
    vec_each(trigger, &watcher->triggers)
        trigger_free(*trigger);
    vec_free(&watcher->triggers);
    error_cleanup(&watcher->error);
    free(watcher);
}

struct nearest_condition watcher_nearest(const struct watcher *watcher) {
    const struct watch_trigger *first = watcher->triggers.items[0];
    struct nearest_condition nearest = {first, &first->states[0]};
    vec_each(item, &watcher->triggers) {
        const struct watch_trigger *trigger = *item;
        for (size_t i = 0; i < trigger->count; i++)
            if (trigger_is_nearer(&trigger->states[i], nearest.state))
                nearest = (struct nearest_condition){trigger, &trigger->states[i]};
    }
    return nearest;
}

bool watcher_are_all_gone(const struct watcher *watcher) {
    vec_each(trigger, &watcher->triggers)
        if ((*trigger)->target->has_address || target_metrics_is_up((*trigger)->metrics))
            return false;
    return true;
}

static enum watcher_cause wait_for_cause(struct watcher *watcher) {
    struct run *run = watcher->run;
    while (true) {
        reporter_show_progress(&run->reporter);
        loop_run_once(run->context.loop);
        if (run->signalled || watcher->error)
            return WATCHER_STOPPED;
        if (watcher_are_all_gone(watcher))
            return WATCHER_GONE;
        if (loop_now() >= watcher->cool_down_end && trigger_is_met(watcher_nearest(watcher).state))
            return WATCHER_MET;
        if (watcher->got_sigusr1)
            return WATCHER_ASKED;
    }
}

struct error *watcher_wait(struct watcher *watcher, enum watcher_cause *cause) {
    snapshot_history_open(&watcher->history, watcher->run);
    if (!watcher->check_timer.armed)
        on_check_due(watcher);
    *cause = wait_for_cause(watcher);
    watcher->got_sigusr1 = false;
    snapshot_history_close(&watcher->history);
    return TAKE(watcher->error);
}

/* Announces the condition that was met, and records it in the manifest and in its target's trigger.json. */
static void record_condition(const struct watcher *watcher) {
    struct run *run = watcher->run;
    const struct schedule *schedule = &run->context.schedule;
    struct nearest_condition met = watcher_nearest(watcher);
    struct target *target = met.trigger->target;
    AUTO_BUFFER raw_readings = {0};
    trigger_add_readings(&raw_readings, met.trigger, met.state);
    AUTO_FREE char *condition = redact_text(run->context.redactor, met.state->condition->text);
    AUTO_FREE char *readings = redact_text(run->context.redactor, buffer_text(&raw_readings));
    struct manifest_trigger entry = {
        .cause = "condition",
        .condition = condition,
        .readings = readings,
        .target = target->name,
        .cores = time_series_latest(target_metrics_series(met.trigger->metrics, BUILTIN_CPU)),
        .time = schedule->start_date,
        .since = schedule_date(schedule, met.state->since),
    };
    reporter_say(&run->reporter, MESSAGE_INFO, "%s: '%s' is met at %s UTC, with %s; collecting for %s",
                 target_display_name(target), condition, timestamp_format(entry.time, TIMESTAMP_CLOCK).text, readings,
                 units_duration(timestamp_seconds(schedule->duration)).text);
    AUTO(cJSON) json = manifest_json_trigger(&entry);
    target_store_json(target, CAPTURE_NONE, "trigger.json", "record", json);
    manifest_set_trigger(run->reporter.manifest, entry);
}

static void record_other_cause(struct run *run, const char *cause) {
    struct manifest_trigger entry = {
        .cause = cause,
        .condition = "",
        .readings = "",
        .target = "",
        .cores = NAN,
        .time = run->context.schedule.start_date,
        .since = run_context_date(&run->context),
    };
    manifest_set_trigger(run->reporter.manifest, entry);
}

static void record_cause(const struct watcher *watcher, enum watcher_cause cause) {
    struct run *run = watcher->run;
    if (cause == WATCHER_MET) {
        record_condition(watcher);
    } else if (cause == WATCHER_ASKED) {
        reporter_say(&run->reporter, MESSAGE_INFO, "SIGUSR1 asks for a bundle; collecting for %s",
                     units_duration(timestamp_seconds(run->context.schedule.duration)).text);
        record_other_cause(run, "signal");
    } else {
        reporter_say(&run->reporter, MESSAGE_INFO, "the process has ended; writing what was kept of its last minutes");
        record_other_cause(run, "exit");
    }
}

static void store_metrics(const struct watch_trigger *trigger) {
    AUTO_BUFFER text = {0};
    target_metrics_write(trigger->metrics, &text);
    if (!text.length)
        return;
    struct spool_file *file = target_create_file(trigger->target, METRICS_FILE, "metrics", SPOOL_WHOLE);
    spool_write(file, buffer_bytes(&text));
    target_check(trigger->target, CAPTURE_METRICS, METRICS_FILE, spool_keep(file));
}

void watcher_collect(struct watcher *watcher, enum watcher_cause cause) {
    struct run *run = watcher->run;
    const struct options *options = run->context.options;
    struct manifest *manifest = run->reporter.manifest;
    int64_t start = snapshot_history_start(&watcher->history);
    struct schedule schedule = schedule_plan(options->duration, options->interval);
    run_reschedule(run, schedule_with_first_interval(schedule, FIRST_INTERVAL));
    int64_t end = run->context.schedule.start_date;
    if (cause != WATCHER_GONE)
        end += schedule.duration;
    manifest_set_duration(manifest, end - start);
    /* The failures in snapshots that have been removed no longer count. */
    run->reporter.failure_count = manifest->remarks[REMARK_FAILED].count;
    record_cause(watcher, cause);

    vec_each(trigger, &watcher->triggers)
        target_metrics_set_collecting((*trigger)->metrics, true);
    if (cause == WATCHER_GONE)
        run_collect_after_exit(run);
    else
        run_collect(run);
    vec_each(trigger, &watcher->triggers) {
        store_metrics(*trigger);
        target_metrics_set_collecting((*trigger)->metrics, false);
    }
}
