#include "run/run.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "core/target_report.h"
#include "run/source_table.h"
#include "sources/launch.h"
#include "sources/native/native.h"
#include "upload/destination.h"

#define PROGRESS_PERIOD (250 * MILLISECOND)
#define MIN_CLOCK_STEP (2 * SECOND)

static void start_clock(struct run *run) {
    run->context.schedule.start = loop_now();
    run->context.schedule.start_date = timestamp_now();
}

/* Adds a note if the system clock has been stepped since the last call. */
static void check_clock_step(struct run *run) {
    int64_t step = timestamp_now() - run_context_date(&run->context) - run->clock_offset;
    if (llabs(step) < MIN_CLOCK_STEP)
        return;
    run->clock_offset += step;
    const char *direction = step > 0 ? "forward" : "back";
    struct units_text amount = units_duration(timestamp_seconds(llabs(step)));
    vec_each(target, &run->targets)
        target_note(
            *target, CAPTURE_NONE,
            "the collector's clock was set %s by %s; this manifest and the folders' names keep the earlier time",
            direction, amount.text);
}

static void stop_sources(struct run *run, int64_t grace) {
    struct run_context *ctx = &run->context;
    ctx->phase = RUN_STOPPING;
    loop_disarm(ctx->loop, &run->snapshot_timer);
    loop_arm(ctx->loop, &run->grace_timer, loop_now() + run_context_timeout(ctx, grace));
    vec_each(set, &run->sources)
        source_table_stop(*set);
}

/* Snapshots that were missed, as while the machine was suspended, are not made up for. */
static void on_snapshot_due(void *context) {
    struct run *run = context;
    struct run_context *ctx = &run->context;
    size_t snapshot = 0;
    if (ctx->snapshot_count > 0)
        snapshot = schedule_latest(&ctx->schedule, loop_now());
    check_clock_step(run);
    size_t missed = snapshot - ctx->snapshot_count;
    ctx->snapshot_count = snapshot + 1;
    for (size_t i = 0; i < run->targets.count; i++) {
        if (missed > 0)
            target_note(run->targets.items[i], CAPTURE_NONE,
                        "the collector was held up, and missed %zu of its snapshots", missed);
        source_table_snapshot(run->sources.items[i], snapshot);
    }
    manifest_set_redactions(run->reporter.manifest, redactor_counts(ctx->redactor));
    reporter_show_progress(&run->reporter);
    if (ctx->snapshot_count < ctx->schedule.count)
        loop_arm(ctx->loop, &run->snapshot_timer, schedule_due(&ctx->schedule, ctx->snapshot_count));
    else
        stop_sources(run, RUN_GRACE);
}

static void on_progress_due(void *context) {
    struct run *run = context;
    reporter_show_progress(&run->reporter);
    loop_arm(run->context.loop, &run->progress_timer, loop_now() + PROGRESS_PERIOD);
}

static void on_grace_over(void *context) {
    struct run *run = context;
    run->context.phase = RUN_OVER;
}

static void on_signal(void *context) {
    struct run *run = context;
    struct signalfd_siginfo info;
    if (read(run->signals.fd, &info, sizeof info) != sizeof info)
        return;
    if (run->launch) {
        bool from_terminal = info.ssi_code == SI_KERNEL;
        bool ends_run = launch_pass_signal(run->launch, (int)info.ssi_signo, from_terminal);
        if (!ends_run)
            return;
    }
    if (run->context.phase == RUN_COLLECTING) {
        reporter_say(&run->reporter, MESSAGE_INFO,
                     "interrupted; finishing the bundle (Ctrl-C again stops waiting for answers)");
        run->context.interrupted = true;
        stop_sources(run, RUN_GRACE_INTERRUPTED);
    } else if (info.ssi_signo == SIGINT && run->context.phase != RUN_WAITING) {
        /* Only a second SIGINT skips the grace period. A closing terminal and `timeout` repeat their signals anyway. */
        run->context.phase = RUN_OVER;
    }
    run->signalled = true;
}

static bool is_under_nohup(void) {
    struct sigaction action;
    return sigaction(SIGHUP, NULL, &action) != 0 || action.sa_handler == SIG_IGN;
}

static struct error *catch_signals(struct run *run) {
    if (run->signals.fd >= 0)
        return NULL;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    if (!is_under_nohup())
        sigaddset(&signals, SIGHUP);
    if (run->launch)
        launch_add_signals(&signals);
    run->signals.fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (run->signals.fd < 0)
        return error_from_errno(errno, "signals can't be caught");
    sigprocmask(SIG_BLOCK, &signals, NULL);
    loop_watch(run->context.loop, &run->signals);
    return NULL;
}

/* Discards the pending signals, and lets the next one kill the process. */
static void unblock_signals(struct run *run) {
    struct signalfd_siginfo info;
    while (read(run->signals.fd, &info, sizeof info) > 0)
        continue;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static struct error *add_redaction_rules(const struct options *options, struct redactor *redactor) {
    destination_register_secrets(&options->upload, redactor);
    for (size_t i = 0; i < options->redact.count; i++) {
        struct error *err = redactor_add_pattern(redactor, options->redact.items[i]);
        if (err)
            return error_wrap(err, "--redact");
    }
    return NULL;
}

struct error *run_new(const struct options *options, const struct catalog *catalog, struct run_observer observer,
                      struct run **out) {
    struct loop *loop = NULL;
    struct error *err = loop_new(&loop);
    if (err)
        return err;
    struct run *run = xmalloc(sizeof *run);
    *run = (struct run){
        .targets = {.context = &run->context, .reporter = &run->reporter, .catalog = catalog},
        .output = options->output,
        .output_arena = arena_new(),
        .snapshot_timer = {.fire = on_snapshot_due, .context = run},
        .progress_timer = {.fire = on_progress_due, .context = run},
        .grace_timer = {.fire = on_grace_over, .context = run},
        .signals = {.readable = on_signal, .context = run, .fd = -1},
    };
    run->context = (struct run_context){
        .options = options,
        .arena = arena_new(),
        .loop = loop,
        .client = http_client_new(loop),
        .redactor = redactor_new(),
        .captures = capture_chosen(options->captures),
        .schedule = schedule_plan(options->duration, options->interval),
    };
#ifdef CPROF_NATIVE
    run->context.native = native_new(run->context.arena);
#endif
    reporter_init(&run->reporter, &run->context, observer);
    start_clock(run);
    *out = run;
    return add_redaction_rules(options, run->context.redactor);
}

void run_free(struct run *run) {
    vec_free(&run->sources);
    target_list_release(&run->targets);
    reporter_release(&run->reporter);
    if (run->signals.fd >= 0)
        close(run->signals.fd);
    redactor_free(run->context.redactor);
    http_client_free(run->context.client);
    loop_free(run->context.loop);
    arena_free(run->output_arena);
    arena_free(run->context.arena);
    free(run);
}

/* The collection ends with the command, and the bundle counts as complete. */
static void on_command_exit(void *context, int status) {
    struct run *run = context;
    if (WIFSIGNALED(status))
        reporter_say(&run->reporter, MESSAGE_INFO, "the command was ended by signal %d (%s)", WTERMSIG(status),
                     strsignal(WTERMSIG(status)));
    else
        reporter_say(&run->reporter, MESSAGE_INFO, "the command exited with status %d", WEXITSTATUS(status));
    if (run->context.phase == RUN_COLLECTING)
        stop_sources(run, RUN_GRACE);
}

struct error *run_add_command(struct run *run) {
    struct target *target = target_list_add_local(&run->targets);
    struct error *err = launch_new(target, on_command_exit, run, &run->launch);
    target->launch = run->launch;
    return err;
}

/* `text` may be NULL. The caller frees the result. */
static char *mask_optional(struct redactor *redactor, const char *text) {
    return text ? redact_text(redactor, text) : NULL;
}

static void start_manifest(struct run *run) {
    const struct run_context *ctx = &run->context;
    AUTO_FREE char *ticket = mask_optional(ctx->redactor, ctx->options->ticket);
    AUTO_FREE char *note = mask_optional(ctx->redactor, ctx->options->note);
    manifest_begin(run->reporter.manifest, ticket, note, ctx->schedule.start_date, ctx->schedule.duration,
                   ctx->schedule.interval);
    vec_each(target, &run->targets)
        target_update_manifest(*target);
}

struct error *run_begin(struct run *run) {
    struct error *err = catch_signals(run);
    if (err)
        return err;
    err = output_open(&run->output, run->output_arena);
    if (err)
        return err;
    start_clock(run);
    start_manifest(run);
    err = spool_open(run->output.spool_path, run->context.redactor, run->reporter.manifest, &run->reporter.spool);
    if (err)
        output_abandon(&run->output);
    return error_wrap(err, "%s", run->output.spool_name);
}

void run_reschedule(struct run *run, struct schedule schedule) {
    run->context.schedule = schedule;
    run->context.snapshot_count = 0;
    run->clock_offset = 0;
    start_clock(run);
    manifest_set_interval(run->reporter.manifest, schedule.interval);
}

bool run_has_symbol_cache(const struct run *run) {
#ifdef CPROF_NATIVE
    return native_is_used(run->context.native);
#else
    (void)run;
    return false;
#endif
}

void run_clear_symbol_cache(struct run *run) {
#ifdef CPROF_NATIVE
    native_reset(run->context.native);
#else
    (void)run;
#endif
}

void run_reset(struct run *run) {
    struct reporter *reporter = &run->reporter;
    spool_free(TAKE(reporter->spool));
    manifest_free(reporter->manifest);
    reporter->manifest = manifest_new();
    reporter->failure_count = 0;
    arena_free(run->output_arena);
    run->output_arena = arena_new();
    redactor_reset_counts(run->context.redactor);
    run_clear_symbol_cache(run);
    vec_each(target, &run->targets)
        target_reset_warnings(*target);
}

void run_open_sources(struct run *run, enum run_phase phase) {
    run->context.phase = phase;
    vec_each(target, &run->targets)
        vec_push(&run->sources, source_table_open(*target));
}

void run_close_sources(struct run *run, enum run_phase phase) {
    run->context.phase = phase;
    vec_each(set, &run->sources)
        source_table_close(*set);
    run->sources.count = 0;
}

static bool is_running(const struct run *run) {
    if (run->context.phase != RUN_STOPPING)
        return run->context.phase == RUN_COLLECTING;
    vec_each(set, &run->sources)
        if (source_table_is_busy(*set))
            return true;
    return false;
}

void run_collect(struct run *run) {
    struct loop *loop = run->context.loop;
    run_open_sources(run, RUN_COLLECTING);
    on_snapshot_due(run);
    on_progress_due(run);
    while (is_running(run))
        loop_run_once(loop);
    loop_disarm(loop, &run->progress_timer);
    loop_disarm(loop, &run->grace_timer);
    run_close_sources(run, RUN_OVER);
    /* If the reader of a stream never reads, only a signal can end the write. */
    if (output_is_stream(&run->output))
        unblock_signals(run);
}

void run_collect_after_exit(struct run *run) {
    struct run_context *ctx = &run->context;
    capture_set saved_captures = ctx->captures;
    struct schedule saved_schedule = ctx->schedule;
    ctx->captures &= CAPTURE_BIT(CAPTURE_LOGS);
    ctx->schedule.duration = MILLISECOND;
    ctx->schedule.interval = MILLISECOND;
    ctx->schedule.first_interval = 0;
    ctx->schedule.count = 2;
    run_collect(run);
    ctx->captures = saved_captures;
    ctx->schedule = saved_schedule;
}
