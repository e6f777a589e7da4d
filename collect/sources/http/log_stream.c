/* A product's own log stream, for the whole run. It may be quiet for any length of time, and is reopened if it ends. */
#include "base/units.h"
#include "connect/http_result.h"
#include "sources/http/body.h"
#include "sources/source.h"

/* At debug level a server logs each request. Above this rate, that costs it too much. */
enum { MAX_LINES_PER_SECOND = 250, RATE_WINDOW_SECONDS = 2 };

/* Servers flush their streams a few times a second, so the last lines arrive a little after the end of the run. */
#define LINGER (300 * MILLISECOND)

struct log_stream {
    struct target *target;
    char *name;
    const char *level;
    struct spool_file *file; /* created for the first line */
    uint64_t size;
    bool mid_line;
    bool ended; /* it is not reopened */

    bool can_lower_level;
    int64_t rate_window_start;
    size_t lines_in_window;

    struct http_call *call;
    bool connection_has_data;
    bool unanswered;                     /* when it was closed, not even the headers had arrived */
    bool gap_reported, failure_reported; /* since the last line */
    struct denials denials;
    struct timer reopen_timer, linger_timer;
};

static bool applies(const struct target *target) {
    return target->service && target->service->log.path && target_wants(target, CAPTURE_LOGS);
}

static const char *initial_level(const struct target *target) {
    const char *given = target->context->options->log_level;
    return given ? given : "debug";
}

static void log_stream_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!applies(target))
        return;
    AUTO_FREE char *path = service_fill_path(target->service->log.path, "{level}", initial_level(target));
    AUTO_FREE char *action = xasprintf("GET %s", path);
    AUTO_FREE char *file = xasprintf("%s.log", target->service->name);
    if (target->context->options->log_level)
        plan->add(plan, action, file, "the whole run");
    else
        plan->add(plan, action, file, "the whole run; at info level if it is too busy");
}

static void count_lines(struct log_stream *log, struct bytes chunk) {
    if (loop_now() - log->rate_window_start > RATE_WINDOW_SECONDS * SECOND) {
        log->rate_window_start = loop_now();
        log->lines_in_window = 0;
    }
    while (chunk.length) {
        bytes_cut(&chunk, '\n');
        log->lines_in_window++;
    }
}

static bool should_lower_level(const struct log_stream *log) {
    return log->can_lower_level && log->lines_in_window > MAX_LINES_PER_SECOND * RATE_WINDOW_SECONDS;
}

/* Returns false if the reply is not a log. */
static bool accept_first_chunk(struct log_stream *log, struct bytes chunk) {
    AUTO(stream) content = stream_from_bytes(chunk);
    struct profile_summary unused;
    if (!target_check(log->target, CAPTURE_LOGS, log->name, body_check(BODY_TEXT, content, &unused)))
        return false;
    if (!log->file)
        log->file = target_create_file(log->target, log->name, "log", SPOOL_GROWING);
    /* The previous connection's unfinished line must not run into this one's first. */
    if (log->mid_line)
        spool_write(log->file, bytes_of("\n"));
    log->connection_has_data = true;
    log->gap_reported = false;
    log->failure_reported = false;
    return true;
}

/* A service that is waiting for its requests to end must not be kept waiting by this stream, or by a profile. */
static void check_for_draining(struct target *target, struct bytes chunk) {
    struct regex *draining = target->service->draining;
    if (!draining || !regex_matches(draining, chunk))
        return;
    http_client_end_long_requests(target->context->client, &target->access);
    target_note(target, CAPTURE_LOGS, "the service waits for all requests to end, so the running ones were cut short");
}

static bool on_chunk(void *state, struct bytes chunk) {
    struct log_stream *log = state;
    if (chunk.length == 0)
        return true;
    if (!log->connection_has_data && !accept_first_chunk(log, chunk)) {
        log->ended = true;
        return false;
    }
    check_for_draining(log->target, chunk);
    log->ended = !spool_write(log->file, chunk);
    log->mid_line = chunk.data[chunk.length - 1] != '\n';
    log->size += chunk.length;
    if (log->size > body_limit(BODY_TEXT)) {
        target_fail(log->target, CAPTURE_LOGS, log->name, "the log passed the limit of %s, and ends there",
                    units_size((double)body_limit(BODY_TEXT)).text);
        log->ended = true;
    }
    if (log->can_lower_level)
        count_lines(log, chunk);
    return !log->ended && !should_lower_level(log);
}

static void lower_level(struct log_stream *log) {
    log->level = "info";
    log->can_lower_level = false;
    target_note(log->target, CAPTURE_LOGS,
                "the log passed %d lines a second, so its level was lowered from debug to info to spare the service",
                MAX_LINES_PER_SECOND);
    target_inform(log->target, "the log is busy, so its level is lowered to info; --log-level keeps one");
}

/* Whether reopening the stream may work. */
static bool is_transient(const struct run_context *ctx, enum http_result result, long status) {
    if (result == HTTP_RESULT_BUSY)
        return true;
    bool has_time_to_retry = ctx->phase == RUN_COLLECTING && loop_now() + SECOND < schedule_end(&ctx->schedule);
    return has_time_to_retry && result != HTTP_RESULT_ABSENT && http_result_is_transient(status);
}

/* A stream that ends, or a first transient error, is only a gap. Anything else is reported, once. */
static void report_end(struct log_stream *log, const struct http_reply *reply) {
    struct target *target = log->target;
    enum http_result result = http_result_classify(reply, &target->service->log);
    AUTO_FREE char *reason = http_result_explain(reply, target->context->redactor);
    bool is_denied = http_result_count_denial(&log->denials, result);
    log->ended = is_denied && !log->file;
    if (reply->status / 100 == 2 || (!log->gap_reported && is_transient(target->context, result, reply->status))) {
        if (!log->gap_reported)
            target_note(target, CAPTURE_LOGS, "the log stream ended early, so there is a gap until it is open again");
        log->gap_reported = true;
        return;
    }
    if (log->failure_reported)
        return;
    log->failure_reported = true;
    if (result == HTTP_RESULT_ABSENT && !log->file)
        target_absent(target, CAPTURE_LOGS, log->name, "not offered (%s)", reason);
    else if (result == HTTP_RESULT_REFUSED)
        target_refuse(target, CAPTURE_LOGS, log->name, reply->status, target->service->log.needs);
    else
        target_fail(target, CAPTURE_LOGS, log->name, "%s", reason);
}

static void on_stream_end(void *state, const struct http_reply *reply) {
    struct log_stream *log = state;
    const struct run_context *ctx = log->target->context;
    if (log->ended)
        return;
    if (ctx->phase != RUN_COLLECTING) {
        if (reply->status >= 300)
            report_end(log, reply);
        return;
    }
    if (should_lower_level(log)) {
        lower_level(log);
        loop_arm(ctx->loop, &log->reopen_timer, 0);
        return;
    }
    report_end(log, reply);
    if (log->ended)
        return;
    /* The backoff counts from the request, so a stream that had lasted is reopened at once. */
    int64_t after_backoff = reply->sent + http_result_backoff(&log->denials);
    loop_arm(ctx->loop, &log->reopen_timer, MAX(after_backoff, loop_now() + reply->retry_after));
}

static void open_stream(void *state) {
    struct log_stream *log = state;
    struct target *target = log->target;
    AUTO_FREE char *path = service_fill_path(target->service->log.path, "{level}", log->level);
    struct http_request request = {
        .access = &target->access,
        .path = path,
        .long_running = true,
        .receive = on_chunk,
        .done = on_stream_end,
        .context = log,
    };
    log->connection_has_data = false;
    http_client_get(target->context->client, request, &log->call);
}

static void close_stream(void *state) {
    struct log_stream *log = state;
    if (log->call && !http_client_status(log->call))
        log->unanswered = true;
    http_client_cancel(&log->call);
}

static void *log_stream_open(struct target *target) {
    if (!applies(target))
        return NULL;
    if (target->share.no_stream) {
        target_absent(target, CAPTURE_LOGS, NULL, CONNECTION_SHARE_LEFT_OUT);
        return NULL;
    }
    struct log_stream *log = xmalloc(sizeof *log);
    *log = (struct log_stream){
        .target = target,
        .name = xasprintf("%s.log", target->service->name),
        .level = initial_level(target),
        .can_lower_level = !target->context->options->log_level && strstr(target->service->log.path, "{level}"),
        .reopen_timer = {.fire = open_stream, .context = log},
        .linger_timer = {.fire = close_stream, .context = log},
    };
    open_stream(log);
    return log;
}

static void log_stream_stop(void *state) {
    struct log_stream *log = state;
    struct loop *loop = log->target->context->loop;
    loop_disarm(loop, &log->reopen_timer);
    loop_arm(loop, &log->linger_timer, loop_now() + LINGER);
}

static bool log_stream_busy(const void *state) {
    const struct log_stream *log = state;
    return log->call != NULL;
}

static void log_stream_close(void *state) {
    struct log_stream *log = state;
    struct target *target = log->target;
    close_stream(log);
    loop_disarm(target->context->loop, &log->linger_timer);
    if (log->file) {
        struct spool_label *label = spool_label(log->file);
        label->start = target->context->schedule.start_date;
        label->duration = run_context_date(target->context) - label->start;
        target_check(target, CAPTURE_LOGS, log->name, spool_keep(log->file));
    } else if (!log->failure_reported && !log->ended) {
        target_absent(target, CAPTURE_LOGS, log->name, "no %s came at %s level", log->unanswered ? "answer" : "line",
                      log->level);
    }
    free(log->name);
    free(log);
}

const struct source log_stream_source = {
    .describe = log_stream_describe,
    .open = log_stream_open,
    .stop = log_stream_stop,
    .busy = log_stream_busy,
    .close = log_stream_close,
};
