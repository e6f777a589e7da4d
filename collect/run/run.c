#include "run/run.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/units.h"
#include "core/target.h"
#include "sources/launch.h"
#include "sources/source.h"
#include "upload/destination.h"

#define PROGRESS_PERIOD (250 * MILLISECOND)

int64_t run_date(const struct run *run) {
    return schedule_date(&run->schedule, loop_now());
}

void run_say(struct run *run, enum message_level tone, const char *format, ...) {
    AUTO_FREE char *message = FORMAT_VARARGS(format);
    AUTO_FREE char *masked = redact_text(run->redactor, message);
    run->observer.say(run->observer.context, tone, masked);
}

static void note_clock_step(struct run *run) {
    int64_t step = timestamp_now() - run_date(run) - run->clock_offset;
    if (llabs(step) < 2 * SECOND)
        return;
    run->clock_offset += step;
    vec_each(target, &run->targets)
        target_note(
            *target, CAPTURE_NONE,
            "the collector's clock was set %s by %s; this manifest and the folders' names keep the earlier time",
            step > 0 ? "forward" : "back", units_duration(timestamp_seconds(llabs(step))).text);
}

static void stop(struct run *run, int64_t grace) {
    run->phase = RUN_STOPPING;
    loop_disarm(run->loop, &run->snapshot_timer);
    loop_arm(run->loop, &run->grace_timer, loop_now() + run_patience(run, grace));
    vec_each(target, &run->targets)
        source_stop_all(*target);
}

/* After a pause, as of a suspended machine, the snapshots that were missed are not made up for. */
static void on_snapshot_due(void *context) {
    struct run *run = context;
    size_t snapshot = run->snapshot_count ? schedule_latest(&run->schedule, loop_now()) : 0;
    note_clock_step(run);
    size_t missed = snapshot - run->snapshot_count;
    run->snapshot_count = snapshot + 1;
    vec_each(target, &run->targets) {
        if (missed)
            target_note(*target, CAPTURE_NONE, "the collector was held up, and missed %zu of its snapshots", missed);
        source_snapshot_all(*target, snapshot);
    }
    manifest_set(run->manifest, "redactions", redactor_counts(run->redactor));
    run->observer.progress(run->observer.context);
    if (run->snapshot_count < run->schedule.count)
        loop_arm(run->loop, &run->snapshot_timer, schedule_due(&run->schedule, run->snapshot_count));
    else
        stop(run, RUN_GRACE);
}

static void on_progress_due(void *context) {
    struct run *run = context;
    run->observer.progress(run->observer.context);
    loop_arm(run->loop, &run->progress_timer, loop_now() + PROGRESS_PERIOD);
}

static void on_grace_over(void *context) {
    ((struct run *)context)->phase = RUN_OVER;
}

/* Ends the collection before its time. */
static void interrupt(struct run *run) {
    if (run->phase != RUN_COLLECTING)
        return;
    run->interrupted = true;
    stop(run, RUN_GRACE_INTERRUPTED);
}

void run_end_early(struct run *run) {
    if (run->phase == RUN_COLLECTING)
        stop(run, RUN_GRACE);
}

static void on_signal(void *context) {
    struct run *run = context;
    struct signalfd_siginfo signal;
    if (read(run->signals.fd, &signal, sizeof signal) != sizeof signal)
        return;
    if (run->launch && !launch_pass_signal(run->launch, (int)signal.ssi_signo, signal.ssi_code == SI_KERNEL))
        return;
    if (run->phase == RUN_COLLECTING) {
        run_say(run, MESSAGE_INFO, "interrupted; finishing the bundle (Ctrl-C again stops waiting for answers)");
        interrupt(run);
    } else if (signal.ssi_signo == SIGINT && run->phase != RUN_WAITING) {
        /* Only a person means it twice: a closing terminal and `timeout` both repeat their signals. */
        run->phase = RUN_OVER;
    }
    run->signalled = true;
}

static struct error *catch_signals(struct run *run) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (run->launch)
        launch_add_signals(&signals);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as it is under nohup */
        sigaddset(&signals, SIGHUP);
    if ((run->signals.fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC)) < 0)
        return error_from_errno(errno, "signals can't be caught");
    sigprocmask(SIG_BLOCK, &signals, NULL);
    loop_watch(run->loop, &run->signals);
    return NULL;
}

static void release_signals(struct run *run) {
    for (struct signalfd_siginfo repeated; read(run->signals.fd, &repeated, sizeof repeated) > 0;)
        continue;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void start_clock(struct run *run) {
    run->schedule.start = loop_now();
    run->schedule.start_date = timestamp_now();
}

struct error *run_new(const struct options *options, const struct catalog *catalog, struct run_observer observer,
                      struct run **made) {
    struct loop *loop = NULL;
    struct error *err = loop_new(&loop);
    if (err)
        return err;
    struct run *run = *made = xmalloc(sizeof *run);
    *run = (struct run){
        .options = options,
        .catalog = catalog,
        .observer = observer,
        .arena = arena_new(),
        .output_arena = arena_new(),
        .loop = loop,
        .client = http_client_new(loop),
        .redactor = redactor_new(),
        .manifest = manifest_new(),
        .output = options->output,
        .captures = capture_chosen(options->captures),
        .schedule = schedule_plan(options->duration, options->interval),
        .snapshot_timer = {.fire = on_snapshot_due, .context = run},
        .progress_timer = {.fire = on_progress_due, .context = run},
        .grace_timer = {.fire = on_grace_over, .context = run},
        .signals = {.readable = on_signal, .context = run, .fd = -1},
    };
    start_clock(run);
    destination_register_secrets(&options->upload, run->redactor);
    for (size_t i = 0; i < options->redact.count && !err; i++)
        err = error_wrap(redactor_add_pattern(run->redactor, options->redact.items[i]), "--redact");
    return err;
}

void run_free(struct run *run) {
    vec_each(target, &run->targets)
        target_free(*target);
    vec_free(&run->targets);
    if (run->spool)
        spool_free(run->spool);
    if (run->signals.fd >= 0)
        close(run->signals.fd);
    manifest_free(run->manifest);
    redactor_free(run->redactor);
    http_client_free(run->client);
    loop_free(run->loop);
    arena_free(run->output_arena);
    arena_free(run->arena);
    free(run);
}

static void set_text(struct run *run, const char *key, const char *text) {
    AUTO_FREE char *masked = text ? redact_text(run->redactor, text) : NULL;
    if (masked)
        manifest_set(run->manifest, key, json_new_text(bytes_of(masked)));
}

static void describe_plan(struct run *run) {
    set_text(run, "ticket", run->options->ticket);
    set_text(run, "note", run->options->note);
    manifest_set(run->manifest, "start", manifest_time(run->schedule.start_date));
    manifest_set(run->manifest, "duration_s", manifest_seconds(run->schedule.duration));
    manifest_set(run->manifest, "interval_s", manifest_seconds(run->schedule.interval));
    static const char *const lists[] = {"targets", "files", "failed", "absent", "notes"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (!json_at(manifest_document(run->manifest), lists[i]))
            manifest_set(run->manifest, lists[i], cJSON_CreateArray());
    vec_each(target, &run->targets)
        target_update_manifest(*target);
}

struct error *run_begin(struct run *run) {
    struct error *err = run->signals.fd < 0 ? catch_signals(run) : NULL;
    if (err || (err = output_open(&run->output, run->output_arena)))
        return err;
    start_clock(run);
    describe_plan(run);
    if ((err = spool_open(run->output.spool_place, run->redactor, run->manifest, &run->spool)))
        output_abandon(&run->output);
    return error_wrap(err, "%s", run->output.spool_folder);
}

void run_reschedule(struct run *run, struct schedule schedule) {
    run->schedule = schedule;
    run->snapshot_count = 0;
    run->clock_offset = 0;
    start_clock(run);
    manifest_set(run->manifest, "interval_s", manifest_seconds(schedule.interval));
}

void run_reset(struct run *run) {
    spool_free(TAKE(run->spool));
    manifest_free(run->manifest);
    run->manifest = manifest_new();
    arena_free(run->output_arena);
    run->output_arena = arena_new();
    run->failure_count = 0;
    redactor_reset_counts(run->redactor);
    source_forget_all(run);
    vec_each(target, &run->targets)
        target_reset_warnings(*target);
}

static bool is_busy(const struct run *run) {
    vec_each(target, &run->targets)
        if (source_any_busy(*target))
            return true;
    return false;
}

void run_collect(struct run *run) {
    run->phase = RUN_COLLECTING;
    vec_each(target, &run->targets)
        source_open_all(*target);
    on_snapshot_due(run);
    on_progress_due(run);
    while (run->phase == RUN_COLLECTING || (run->phase == RUN_STOPPING && is_busy(run)))
        loop_run_once(run->loop);
    run->phase = RUN_OVER;
    loop_disarm(run->loop, &run->progress_timer);
    loop_disarm(run->loop, &run->grace_timer);
    vec_each(target, &run->targets)
        source_close_all(*target);
    /* A stream's reader may never read, and then a signal is the only way out. */
    if (output_is_stream(&run->output))
        release_signals(run);
}

void run_collect_after_exit(struct run *run) {
    capture_set captures = run->captures;
    struct schedule schedule = run->schedule;
    run->captures &= CAPTURE_BIT(CAPTURE_LOGS);
    run->schedule.duration = run->schedule.interval = MILLISECOND;
    run->schedule.first_interval = 0;
    run->schedule.count = 2;
    run_collect(run);
    run->captures = captures;
    run->schedule = schedule;
}
