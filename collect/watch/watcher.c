#include "watch/watcher.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/units.h"
#include "watch/missing_metrics.h"

/* The first interval after a trigger is this short, so that a brief spike has a CPU profile to itself. */
#define LEAD (2 * SECOND)

static void on_check_due(void *context) {
    struct watcher *watcher = context;
    struct run *run = watcher->run;
    int64_t period = run->context.options->watch.check_period;
    /* CPU is counted in ticks, so a check that came late must not be followed by a short one. */
    loop_arm(run->context.loop, &watcher->check_timer,
             MAX(watcher->check_timer.due + period, loop_now() + period * 9 / 10));
    if (!watcher->failure)
        watcher->failure = missing_metrics_report(watcher->sentries.items, watcher->sentries.count);
    vec_each(sentry, &watcher->sentries)
        trigger_check(*sentry);
}

static void on_request(void *context) {
    struct watcher *watcher = context;
    struct signalfd_siginfo signal;
    if (read(watcher->requests.fd, &signal, sizeof signal) == sizeof signal)
        watcher->asked = true;
}

struct error *watcher_new(struct run *run, const struct conditions *conditions, struct watcher **made) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    int requests = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (requests < 0)
        return error_from_errno(errno, "signals can't be caught");
    sigprocmask(SIG_BLOCK, &signals, NULL);
    struct watcher *watcher = *made = xmalloc(sizeof *watcher);
    *watcher = (struct watcher){.run = run,
                                .check_timer = {.fire = on_check_due, .context = watcher},
                                .requests = {on_request, watcher, requests}};
    vec_each(target, &run->targets)
        vec_push(&watcher->sentries, trigger_new(*target, conditions));
    loop_watch(run->context.loop, &watcher->requests);
    return NULL;
}

void watcher_free(struct watcher *watcher) {
    loop_disarm(watcher->run->context.loop, &watcher->check_timer);
    loop_unwatch(watcher->run->context.loop, &watcher->requests);
    close(watcher->requests.fd);
    vec_each(sentry, &watcher->sentries)
        trigger_free(*sentry);
    vec_free(&watcher->sentries);
    error_cleanup(&watcher->failure);
    free(watcher);
}

struct nearest_condition watcher_nearest(const struct watcher *watcher) {
    struct nearest_condition lead = {watcher->sentries.items[0], watcher->sentries.items[0]->standings};
    vec_each(sentry, &watcher->sentries)
        for (size_t i = 0; i < (*sentry)->count; i++)
            if (trigger_is_nearer(&(*sentry)->standings[i], lead.standing))
                lead = (struct nearest_condition){*sentry, &(*sentry)->standings[i]};
    return lead;
}

bool watcher_are_all_gone(const struct watcher *watcher) {
    vec_each(sentry, &watcher->sentries)
        if ((*sentry)->target->has_address || target_metrics_is_up((*sentry)->meter))
            return false;
    return true;
}

static enum watcher_cause find_cause(const struct watcher *watcher) {
    if (watcher->run->signalled || watcher->failure)
        return WATCHER_STOPPED;
    if (watcher_are_all_gone(watcher))
        return WATCHER_GONE;
    if (loop_now() >= watcher->rests_until && trigger_is_met(watcher_nearest(watcher).standing))
        return WATCHER_MET;
    return watcher->asked ? WATCHER_ASKED : WATCHER_STOPPED;
}

struct error *watcher_wait(struct watcher *watcher, enum watcher_cause *cause) {
    struct run *run = watcher->run;
    snapshot_history_open(&watcher->recent, run);
    if (!watcher->check_timer.armed)
        on_check_due(watcher);
    do {
        run->reporter.observer.progress(run->reporter.observer.context);
        loop_run_once(run->context.loop);
    } while (!(*cause = find_cause(watcher)) && !run->signalled && !watcher->failure);
    watcher->asked = false;
    snapshot_history_close(&watcher->recent);
    return TAKE(watcher->failure);
}

/* As docs/bundle-format.md describes it. */
static cJSON *describe_trigger(const struct watcher *watcher, enum watcher_cause cause) {
    static const char *const causes[] = {
        [WATCHER_MET] = "condition", [WATCHER_ASKED] = "signal", [WATCHER_GONE] = "exit"};
    struct run *run = watcher->run;
    struct nearest_condition lead = watcher_nearest(watcher);
    AUTO_BUFFER readings = {0};
    if (cause == WATCHER_MET)
        trigger_add_readings(&readings, lead.sentry, lead.standing);
    AUTO_FREE char *condition =
        redact_text(run->context.redactor, cause == WATCHER_MET ? lead.standing->condition->text : "");
    AUTO_FREE char *masked = redact_text(run->context.redactor, buffer_text(&readings));
    cJSON *trigger = cJSON_CreateObject();
    json_add_text(trigger, "cause", causes[cause]);
    json_add_text(trigger, "condition", condition);
    json_add_text(trigger, "readings", masked);
    json_add_text(trigger, "target", cause == WATCHER_MET ? lead.sentry->target->name : "");
    double cores = time_series_latest(target_metrics_series(lead.sentry->meter, BUILTIN_CPU));
    if (cause == WATCHER_MET && isfinite(cores))
        cJSON_AddNumberToObject(trigger, "cores", round(cores * 1000) / 1000);
    cJSON_AddItemToObject(trigger, "time", manifest_time(run->context.schedule.start_date));
    cJSON_AddItemToObject(
        trigger, "since",
        manifest_time(schedule_date(&run->context.schedule, cause == WATCHER_MET ? lead.standing->since : loop_now())));
    return trigger;
}

static void announce(const struct watcher *watcher, enum watcher_cause cause, const cJSON *trigger) {
    struct run *run = watcher->run;
    struct timestamp_text time = timestamp_format(run->context.schedule.start_date, TIMESTAMP_CLOCK);
    struct units_text length = units_duration(timestamp_seconds(run->context.schedule.duration));
    if (cause == WATCHER_MET)
        reporter_say(&run->reporter, MESSAGE_INFO, "%s: '%s' is met at %s UTC, with %s; collecting for %s",
                     target_display_name(watcher_nearest(watcher).sentry->target), json_text(trigger, "condition"),
                     time.text, json_text(trigger, "readings"), length.text);
    else if (cause == WATCHER_ASKED)
        reporter_say(&run->reporter, MESSAGE_INFO, "SIGUSR1 asks for a bundle; collecting for %s", length.text);
    else
        reporter_say(&run->reporter, MESSAGE_INFO, "the process has ended; writing what was kept of its last minutes");
}

static void store_figures(const struct watch_trigger *sentry) {
    AUTO_BUFFER text = {0};
    target_metrics_write(sentry->meter, &text);
    if (!text.length)
        return;
    struct spool_file *file = target_create_file(sentry->target, "watch.prom", "metrics", SPOOL_WHOLE);
    spool_write(file, buffer_bytes(&text));
    target_check(sentry->target, CAPTURE_METRICS, "watch.prom", spool_keep(file));
}

void watcher_collect(struct watcher *watcher, enum watcher_cause cause) {
    struct run *run = watcher->run;
    int64_t start = snapshot_history_start(&watcher->recent);
    run_reschedule(run, schedule_with_first_interval(
                            schedule_plan(run->context.options->duration, run->context.options->interval), LEAD));
    int64_t end = run->context.schedule.start_date + (cause == WATCHER_GONE ? 0 : run->context.schedule.duration);
    manifest_set(run->reporter.manifest, "duration_s", manifest_seconds(end - start));
    run->reporter.failure_count =
        (size_t)cJSON_GetArraySize(json_at(manifest_document(run->reporter.manifest), "failed"));

    cJSON *trigger = describe_trigger(watcher, cause);
    announce(watcher, cause, trigger);
    if (cause == WATCHER_MET)
        target_store_json(watcher_nearest(watcher).sentry->target, CAPTURE_NONE, "trigger.json", "record", trigger);
    manifest_set(run->reporter.manifest, "trigger", trigger);
    vec_each(sentry, &watcher->sentries)
        target_metrics_hold((*sentry)->meter, true);
    if (cause != WATCHER_GONE)
        run_collect(run);
    else
        run_collect_after_exit(run);
    vec_each(sentry, &watcher->sentries) {
        store_figures(*sentry);
        target_metrics_hold((*sentry)->meter, false);
    }
}
