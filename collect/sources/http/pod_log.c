/* A pod's container log from the API server, and the log of the container before a restart.
 * The log is polled at each snapshot, so that it ties up no connection, and no inotify watch on the node. A poll reads
 * the previous container's log first: after a restart, that has the last lines of the one that was being followed. */
#include "base/fixed_limits.h"
#include "sources/http/fetch.h"

#define LOG_FILE "pod.log"
#define PREVIOUS_FILE "pod-previous.log"

/* How many of the last lines are read from a container that has exited. */
enum { TAIL_LINES = 10000 };

struct pod_log {
    struct target *target;
    struct fetch before_run; /* the log of a container that had exited before the run */
    struct spool_file *file;
    uint64_t size;
    int64_t newest; /* the timestamp of the latest line, by the node's clock */
    bool ended;
    struct denials denials;
    bool has_pending_poll;

    /* The current request. */
    struct http_call *call;
    bool is_for_previous;
    int64_t newest_at_request;
    struct buffer line; /* an unfinished one */
};

static const struct endpoint log_endpoint = {.needs = "get on pods/log"};

static char *log_path(const struct kube_pod *pod, const char *query) {
    AUTO(arena) scratch = arena_new();
    return xasprintf("%s/log?container=%s&timestamps=true&%s", pod->path, address_escape(scratch, pod->container),
                     query);
}

static void pod_log_describe(const struct target *target, struct dry_run_plan *plan) {
    const struct kube_pod *pod = target->origin.pod;
    if (!pod)
        return;
    if (target_wants(target, CAPTURE_AGENT))
        plan->add(plan, "describe the pod", "pod.json", "once");
    if (!target_wants(target, CAPTURE_LOGS))
        return;
    AUTO_FREE char *action = xasprintf("GET %s/log", pod->path);
    plan->add(plan, action, LOG_FILE, "at each snapshot");
    if (pod->restarted)
        plan->add(plan, action, PREVIOUS_FILE, "once, of the previous container");
}

/* `sinceTime` has whole seconds, so a reply starts with lines that are stored already. */
static void store_line(struct pod_log *log, struct bytes line) {
    struct bytes rest = line;
    int64_t time = 0;
    if (timestamp_consume(&rest, &time) && time <= log->newest_at_request)
        return;
    log->newest = MAX(log->newest, time);
    if (!log->file)
        log->file = target_create_file(log->target, LOG_FILE, "log", SPOOL_GROWING);
    spool_write(log->file, line);
    log->ended = !spool_write(log->file, bytes_of("\n")); /* it fails too if the first write did */
    log->size += line.length;
    if (log->size > body_limit(BODY_TEXT)) {
        target_fail(log->target, CAPTURE_LOGS, LOG_FILE, "the log passed its limit, and ends there");
        log->ended = true;
    }
}

static bool on_chunk(void *state, struct bytes chunk) {
    struct pod_log *log = state;
    while (chunk.length && !log->ended) {
        bool ends_line = memchr(chunk.data, '\n', chunk.length) != NULL;
        struct bytes piece = bytes_cut(&chunk, '\n');
        buffer_add(&log->line, bytes_prefix(piece, MAX_COLLECTED_LINE_BYTES - log->line.length));
        if (ends_line) {
            store_line(log, buffer_bytes(&log->line));
            buffer_set_length(&log->line, 0);
        }
    }
    return !log->ended;
}

static void on_reply(void *state, const struct http_reply *reply);

static void send_request(struct pod_log *log, bool for_previous) {
    const struct target *target = log->target;
    const struct run_context *ctx = target->context;
    AUTO_BUFFER query = {0};
    if (log->newest) {
        buffer_printf(&query, "sinceTime=%s", timestamp_format(log->newest, TIMESTAMP_RFC3339).text);
    } else if (target->is_down && !ctx->options->since && !for_previous) {
        buffer_printf(&query, "tailLines=%d", TAIL_LINES);
    } else {
        int64_t seconds = (loop_now() - ctx->schedule.start + ctx->options->since) / SECOND + 1;
        buffer_printf(&query, "sinceSeconds=%lld", (long long)seconds);
    }
    if (for_previous)
        buffer_add_text(&query, "&previous=true");
    AUTO_FREE char *path = log_path(target->origin.pod, buffer_text(&query));
    log->is_for_previous = for_previous;
    log->newest_at_request = log->newest;
    struct http_request request = {
        .access = &target->origin.cluster->access,
        .path = path,
        .timeout = FETCH_TIMEOUT,
        .receive = on_chunk,
        .done = on_reply,
        .context = log,
    };
    http_client_get(ctx->client, request, &log->call);
}

static void report_failure(struct pod_log *log, const struct http_reply *reply) {
    struct target *target = log->target;
    AUTO_FREE char *reason = http_result_explain(reply, target->context->redactor);
    if (reply->status == 403)
        target_fail(target, CAPTURE_LOGS, LOG_FILE,
                    "the pod's log is refused (HTTP 403); it takes %s, and --capture=-logs leaves it out",
                    log_endpoint.needs);
    else
        target_fail(target, CAPTURE_LOGS, LOG_FILE, "%s", reason);
}

/* A last line without a newline is the container's if it has a timestamp. If not, it is the node's message that the log
 * no longer exists. */
static void store_last_line(struct pod_log *log) {
    struct bytes rest = {buffer_text(&log->line), log->line.length};
    int64_t time = 0;
    if (timestamp_consume(&rest, &time))
        store_line(log, buffer_bytes(&log->line));
}

static void on_reply(void *state, const struct http_reply *reply) {
    struct pod_log *log = state;
    enum http_result result = http_result_classify(reply, &log_endpoint);
    if (result == HTTP_RESULT_OK)
        store_last_line(log);
    buffer_free(&log->line);
    if (log->is_for_previous) {
        /* A failure is expected here, since most pods have no previous container. */
        if (!log->ended)
            send_request(log, false);
        return;
    }
    if (!log->ended && result != HTTP_RESULT_OK)
        report_failure(log, reply);
    if (http_result_count_denial(&log->denials, result))
        log->ended = true;
    if (log->has_pending_poll && !log->ended) {
        log->has_pending_poll = false;
        send_request(log, true);
    }
}

static void store_summary(struct target *target) {
    AUTO(cJSON) summary = cJSON_Parse(target->origin.pod->summary);
    if (summary)
        target_store_json(target, CAPTURE_AGENT, "pod.json", "record", summary);
}

static void *pod_log_open(struct target *target) {
    const struct kube_pod *pod = target->origin.pod;
    if (!pod)
        return NULL;
    if (target_wants(target, CAPTURE_AGENT))
        store_summary(target);
    if (!target_wants(target, CAPTURE_LOGS))
        return NULL;
    struct pod_log *log = xcalloc(1, sizeof *log);
    log->target = target;
    log->before_run = (struct fetch){
        .target = target,
        .access = &target->origin.cluster->access,
        .endpoint = &log_endpoint,
        .capture = CAPTURE_LOGS,
        .body = BODY_TEXT,
        .kind = "log",
        .optional = true,
        .retries = FETCH_DEFAULT_RETRIES,
    };
    if (pod->restarted) {
        AUTO_FREE char *query = xasprintf("previous=true&tailLines=%d", TAIL_LINES);
        AUTO_FREE char *path = log_path(pod, query);
        fetch_start(&log->before_run, path, PREVIOUS_FILE, 0);
    }
    return log;
}

static void poll_log(struct pod_log *log) {
    log->has_pending_poll = log->call != NULL;
    if (log->call || log->ended)
        return;
    /* Until there is a first line, the previous container may be the one from before the run, which has its own file.
     */
    bool may_have_restarted = log->target->context->snapshot_count > 1 && !log->target->origin.pod->restarted;
    send_request(log, log->newest || may_have_restarted);
}

static void pod_log_snapshot(void *state, size_t snapshot) {
    (void)snapshot;
    poll_log(state);
}

/* A run that ends early has had no last snapshot. */
static void pod_log_stop(void *state) {
    struct pod_log *log = state;
    const struct run_context *ctx = log->target->context;
    if (ctx->snapshot_count < ctx->schedule.count)
        poll_log(log);
}

static bool pod_log_busy(const void *state) {
    const struct pod_log *log = state;
    return log->call || fetch_busy(&log->before_run);
}

static void pod_log_close(void *state) {
    struct pod_log *log = state;
    struct target *target = log->target;
    const struct run_context *ctx = target->context;
    if (log->call)
        target_fail(target, CAPTURE_LOGS, LOG_FILE, "there was still no answer when the run ended");
    else if (!log->file && !log->ended && !log->denials.count)
        target_absent(target, CAPTURE_LOGS, LOG_FILE, "no line came; --since takes earlier ones");
    http_client_cancel(&log->call);
    fetch_close(&log->before_run);
    if (log->file) {
        struct spool_label *label = spool_label(log->file);
        label->start = ctx->schedule.start_date - ctx->options->since;
        label->duration = run_context_date(ctx) - label->start;
        target_check(target, CAPTURE_LOGS, LOG_FILE, spool_keep(log->file));
    }
    buffer_free(&log->line);
    free(log);
}

const struct source pod_log_source = {
    .describe = pod_log_describe,
    .open = pod_log_open,
    .snapshot = pod_log_snapshot,
    .stop = pod_log_stop,
    .busy = pod_log_busy,
    .close = pod_log_close,
};
