/* A product's own log stream, for the whole run. It may be quiet for any time, and is opened again if it ends. */
#include "base/units.h"
#include "connect/http_result.h"
#include "sources/http/body.h"
#include "sources/source.h"

/* At debug level a server logs each request. Past this rate that costs it too much. */
enum { MAX_LINES_A_SECOND = 250, RATE_SECONDS = 2 };
/* Servers flush their streams a few times a second, so the last lines come a little after the end. */
#define LINGER (300 * MILLISECOND)

struct log_stream {
    struct target *target;
    char *name;
    const char *level;
    bool may_lower, too_fast;
    struct spool_file *file; /* from the first line on */
    uint64_t size;
    bool mid_line, has_data; /* the second is of the present connection */
    int64_t counted_since;
    size_t lines;
    bool interrupted, has_failed; /* since the last line, and the manifest says so */
    bool ended;                   /* for good */
    bool unanswered;              /* when it was closed, not even a header had come */
    struct denials denials;
    struct http_call *call;
    struct timer reopen, linger;
};

static bool applies(const struct target *target) {
    return target->service && target->service->log.path && target_wants(target, CAPTURE_LOGS);
}

static const char *first_level(const struct target *target) {
    return target->context->options->log_level ? target->context->options->log_level : "debug";
}

static void log_stream_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!applies(target))
        return;
    AUTO_FREE char *path = service_fill_path(target->service->log.path, "{level}", first_level(target));
    AUTO_FREE char *action = xasprintf("GET %s", path);
    AUTO_FREE char *file = xasprintf("%s.log", target->service->name);
    plan->add(plan, action, file,
              target->context->options->log_level ? "the whole run" : "the whole run; at info level if it is too busy");
}

static void count_lines(struct log_stream *monitor, struct bytes chunk) {
    if (loop_now() - monitor->counted_since > RATE_SECONDS * SECOND) {
        monitor->counted_since = loop_now();
        monitor->lines = 0;
    }
    for (; chunk.length; bytes_cut(&chunk, '\n'))
        monitor->lines++;
    monitor->too_fast = monitor->lines > MAX_LINES_A_SECOND * RATE_SECONDS;
}

/* False if what answers is no log. */
static bool begin_connection(struct log_stream *monitor, struct bytes first) {
    AUTO(stream) content = stream_from_bytes(first);
    struct profile_summary figures;
    if (!target_check(monitor->target, CAPTURE_LOGS, monitor->name, body_check(BODY_TEXT, content, &figures)))
        return false;
    if (!monitor->file)
        monitor->file = target_create_file(monitor->target, monitor->name, "log", SPOOL_GROWING);
    /* A line that was cut off must not run into the next. */
    if (monitor->mid_line)
        spool_write(monitor->file, bytes_of("\n"));
    monitor->has_data = true;
    monitor->has_failed = monitor->interrupted = false;
    return true;
}

static bool on_chunk(void *state, struct bytes chunk) {
    struct log_stream *monitor = state;
    if (chunk.length == 0)
        return true;
    monitor->ended = (!monitor->has_data && !begin_connection(monitor, chunk)) || !spool_write(monitor->file, chunk);
    monitor->mid_line = chunk.data[chunk.length - 1] != '\n';
    if ((monitor->size += chunk.length) > body_limit(BODY_TEXT)) {
        target_fail(monitor->target, CAPTURE_LOGS, monitor->name, "the log passed the limit of %s, and ends there",
                    units_size((double)body_limit(BODY_TEXT)).text);
        monitor->ended = true;
    }
    if (monitor->may_lower)
        count_lines(monitor, chunk);
    return !monitor->ended && !(monitor->may_lower && monitor->too_fast);
}

static void lower_level(struct log_stream *monitor) {
    monitor->level = "info";
    monitor->may_lower = false;
    target_note(monitor->target, CAPTURE_LOGS,
                "the log passed %d lines a second, so its level was lowered from debug to info to spare the service",
                MAX_LINES_A_SECOND);
    target_inform(monitor->target, "the log is busy, so its level is lowered to info; --log-level keeps one");
}

static void report_end(struct log_stream *monitor, const struct http_reply *reply) {
    struct target *target = monitor->target;
    enum http_result verdict = http_result_classify(reply, &target->service->log);
    AUTO_FREE char *reason = http_result_explain(reply, target->context->redactor);
    monitor->ended = http_result_count_denial(&monitor->denials, verdict) && !monitor->file;
    bool will_retry =
        target->context->phase == RUN_COLLECTING && loop_now() + SECOND < schedule_end(&target->context->schedule);
    bool may_pass = verdict == HTTP_RESULT_BUSY ||
                    (will_retry && verdict != HTTP_RESULT_ABSENT && http_result_is_transient(reply->status));
    if (reply->status / 100 == 2 || (may_pass && !monitor->interrupted)) {
        if (!monitor->interrupted)
            target_note(target, CAPTURE_LOGS, "the log stream ended early, so there is a gap until it is open again");
        monitor->interrupted = true;
        return;
    }
    if (monitor->has_failed)
        return;
    monitor->has_failed = true;
    if (verdict == HTTP_RESULT_ABSENT && !monitor->file)
        target_absent(target, CAPTURE_LOGS, monitor->name, "not offered (%s)", reason);
    else if (verdict == HTTP_RESULT_REFUSED)
        target_refuse(target, CAPTURE_LOGS, monitor->name, reply->status, target->service->log.needs);
    else
        target_fail(target, CAPTURE_LOGS, monitor->name, "%s", reason);
}

static void on_end(void *state, const struct http_reply *reply) {
    struct log_stream *monitor = state;
    const struct run_context *ctx = monitor->target->context;
    if (monitor->ended)
        return;
    if (ctx->phase != RUN_COLLECTING) {
        if (reply->status / 100 > 2)
            report_end(monitor, reply);
        return;
    }
    bool lowering = monitor->may_lower && monitor->too_fast;
    if (lowering)
        lower_level(monitor);
    else
        report_end(monitor, reply);
    /* At once after a stream that had lasted, and otherwise no more than once a second. */
    if (!monitor->ended)
        loop_arm(ctx->loop, &monitor->reopen,
                 lowering ? 0
                          : MAX(reply->sent + http_result_backoff(&monitor->denials), loop_now() + reply->retry_after));
}

static void open_stream(void *state) {
    struct log_stream *monitor = state;
    struct target *target = monitor->target;
    AUTO_FREE char *path = service_fill_path(target->service->log.path, "{level}", monitor->level);
    struct http_request request = {&target->access,     path,           .long_running = true,
                                   .receive = on_chunk, .done = on_end, .context = monitor};
    monitor->has_data = false;
    http_client_get(target->context->client, request, &monitor->call);
}

static void close_stream(void *state) {
    struct log_stream *monitor = state;
    monitor->unanswered |= monitor->call && !http_client_status(monitor->call);
    http_client_cancel(&monitor->call);
}

static void *log_stream_open(struct target *target) {
    if (!applies(target))
        return NULL;
    if (target->share.no_stream) {
        target_absent(target, CAPTURE_LOGS, NULL, CONNECTION_SHARE_LEFT_OUT);
        return NULL;
    }
    struct log_stream *monitor = xmalloc(sizeof *monitor);
    *monitor = (struct log_stream){.target = target,
                                   .name = xasprintf("%s.log", target->service->name),
                                   .level = first_level(target),
                                   .may_lower = !target->context->options->log_level &&
                                                strstr(target->service->log.path, "{level}"),
                                   .reopen = {.fire = open_stream, .context = monitor},
                                   .linger = {.fire = close_stream, .context = monitor}};
    open_stream(monitor);
    return monitor;
}

static void log_stream_stop(void *state) {
    struct log_stream *monitor = state;
    loop_disarm(monitor->target->context->loop, &monitor->reopen);
    loop_arm(monitor->target->context->loop, &monitor->linger, loop_now() + LINGER);
}

static bool log_stream_busy(const void *state) {
    return ((const struct log_stream *)state)->call != NULL;
}

static void log_stream_close(void *state) {
    struct log_stream *monitor = state;
    struct target *target = monitor->target;
    close_stream(monitor);
    loop_disarm(target->context->loop, &monitor->linger);
    if (monitor->file) {
        struct spool_label *label = spool_label(monitor->file);
        label->start = target->context->schedule.start_date;
        label->duration = run_context_date(target->context) - label->start;
        target_check(target, CAPTURE_LOGS, monitor->name, spool_keep(monitor->file));
    } else if (!monitor->has_failed && !monitor->ended) {
        target_absent(target, CAPTURE_LOGS, monitor->name, "no %s came at %s level",
                      monitor->unanswered ? "answer" : "line", monitor->level);
    }
    free(monitor->name);
    free(monitor);
}

const struct source log_stream_source = {.describe = log_stream_describe,
                                         .open = log_stream_open,
                                         .stop = log_stream_stop,
                                         .busy = log_stream_busy,
                                         .close = log_stream_close};
