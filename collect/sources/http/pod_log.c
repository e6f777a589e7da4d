/* What the API server has on a pod: its state, its container's log, and the log of the container before that one.
 * The log is polled at each snapshot, so that it holds no connection and no watch on the node. Each poll reads the
 * previous container first: after a restart, that is where the last lines went. */
#include "base/fixed_limits.h"
#include "sources/http/fetch.h"
#include "sources/source.h"

#define LOG_FILE "pod.log"
#define PREVIOUS_FILE "pod-previous.log"
enum { PREVIOUS_LINES = 10000 };

struct pod_log {
    struct target *target;
    struct fetch earlier; /* the container that had ended before the run */
    struct spool_file *file;
    struct http_call *call;
    struct buffer line; /* the start of one whose end has not come */
    uint64_t size;
    int64_t newest, asked_from; /* by the node's clock: the latest line so far, and what that was as the poll began */
    bool of_previous, owed, ended;
    struct denials denials;
};

static const struct endpoint log_endpoint = {.needs = "get on pods/log"};

static char *path_for(const struct target *target, const char *query) {
    const struct kube_pod *pod = target->origin.pod;
    AUTO(arena) scratch = arena_new();
    return xasprintf("%s/log?container=%s&timestamps=true&%s", pod->path, address_escape(scratch, pod->container),
                     query);
}

static void pod_log_describe(const struct target *target, struct dry_run_plan *plan) {
    if (target->origin.pod && target_wants(target, CAPTURE_AGENT))
        plan->add(plan, "describe the pod", "pod.json", "once");
    if (!target->origin.pod || !target_wants(target, CAPTURE_LOGS))
        return;
    AUTO_FREE char *action = xasprintf("GET %s/log", target->origin.pod->path);
    plan->add(plan, action, LOG_FILE, "at each snapshot");
    if (target->origin.pod->restarted)
        plan->add(plan, action, PREVIOUS_FILE, "once, of the previous container");
}

/* The server goes by whole seconds, so a poll starts with lines that are here already. */
static void take_line(struct pod_log *log, struct bytes line) {
    struct bytes rest = line;
    int64_t time = 0;
    if (timestamp_consume(&rest, &time) && time <= log->asked_from)
        return;
    log->newest = MAX(log->newest, time);
    if (!log->file)
        log->file = target_create_file(log->target, LOG_FILE, "log", SPOOL_GROWING);
    log->ended = !spool_write(log->file, line) || !spool_write(log->file, bytes_of("\n"));
    if ((log->size += line.length) > body_limit(BODY_TEXT)) {
        target_fail(log->target, CAPTURE_LOGS, LOG_FILE, "the log passed its limit, and ends there");
        log->ended = true;
    }
}

static bool on_chunk(void *state, struct bytes chunk) {
    struct pod_log *log = state;
    while (chunk.length && !log->ended) {
        bool is_whole = memchr(chunk.data, '\n', chunk.length) != NULL;
        buffer_add(&log->line, bytes_prefix(bytes_cut(&chunk, '\n'), MAX_COLLECTED_LINE_BYTES - log->line.length));
        if (is_whole) {
            take_line(log, buffer_bytes(&log->line));
            buffer_set_length(&log->line, 0);
        }
    }
    return !log->ended;
}

static void on_end(void *state, const struct http_reply *reply);

static void ask(struct pod_log *log, bool of_previous) {
    const struct run_context *ctx = log->target->context;
    int64_t seconds = (loop_now() - ctx->schedule.start + ctx->options->since) / SECOND + 1;
    const char *previous = of_previous ? "&previous=true" : "";
    AUTO_FREE char *query = NULL;
    if (log->newest)
        query = xasprintf("sinceTime=%s%s", timestamp_format(log->newest, TIMESTAMP_RFC3339).text, previous);
    else if (log->target->is_down && !ctx->options->since && !of_previous)
        query = xasprintf("tailLines=%d", PREVIOUS_LINES);
    else
        query = xasprintf("sinceSeconds=%lld%s", (long long)seconds, previous);
    AUTO_FREE char *path = path_for(log->target, query);
    log->of_previous = of_previous;
    log->asked_from = log->newest;
    struct http_request request = {
        &log->target->origin.cluster->access, path, FETCH_TIMEOUT, .receive = on_chunk, .done = on_end, .context = log};
    http_client_get(ctx->client, request, &log->call);
}

static void report(struct pod_log *log, const struct http_reply *reply) {
    struct target *target = log->target;
    AUTO_FREE char *reason = http_result_explain(reply, target->context->redactor);
    if (reply->status == 403)
        target_fail(target, CAPTURE_LOGS, LOG_FILE,
                    "the pod's log is refused (HTTP 403); it takes %s, and --capture=-logs leaves it out",
                    log_endpoint.needs);
    else
        target_fail(target, CAPTURE_LOGS, LOG_FILE, "%s", reason);
}

static void on_end(void *state, const struct http_reply *reply) {
    struct pod_log *log = state;
    bool is_whole = http_result_classify(reply, &log_endpoint) == HTTP_RESULT_OK;
    /* A line with no end is a container's last, or else the node's word that it no longer has the log. */
    int64_t time = 0;
    if (is_whole && timestamp_consume(&(struct bytes){buffer_text(&log->line), log->line.length}, &time))
        take_line(log, buffer_bytes(&log->line));
    buffer_free(&log->line);
    if (!log->ended && !is_whole && !log->of_previous)
        report(log, reply);
    if (!log->of_previous)
        log->ended |= http_result_count_denial(&log->denials, http_result_classify(reply, &log_endpoint));
    if (log->ended || !(log->of_previous || log->owed))
        return;
    log->owed &= log->of_previous;
    ask(log, !log->of_previous);
}

static void fetch_earlier(struct pod_log *log) {
    AUTO_FREE char *query = xasprintf("previous=true&tailLines=%d", PREVIOUS_LINES);
    AUTO_FREE char *path = path_for(log->target, query);
    fetch_start(&log->earlier, path, PREVIOUS_FILE, 0);
}

static void *pod_log_open(struct target *target) {
    const struct kube_pod *pod = target->origin.pod;
    AUTO(cJSON) summary = pod && target_wants(target, CAPTURE_AGENT) ? cJSON_Parse(pod->summary) : NULL;
    if (summary)
        target_store_json(target, CAPTURE_AGENT, "pod.json", "record", summary);
    if (!pod || !target_wants(target, CAPTURE_LOGS))
        return NULL;
    struct pod_log *log = xmalloc(sizeof *log);
    *log = (struct pod_log){.target = target,
                            .earlier = {.target = target,
                                        .access = &target->origin.cluster->access,
                                        .endpoint = &log_endpoint,
                                        .capture = CAPTURE_LOGS,
                                        .body = BODY_TEXT,
                                        .kind = "log",
                                        .optional = true,
                                        .retries = 2}};
    if (pod->restarted)
        fetch_earlier(log);
    return log;
}

static void poll_log(struct pod_log *log) {
    log->owed = log->call != NULL;
    /* A container that had ended before the run has a file of its own. */
    if (!log->call && !log->ended)
        ask(log, log->newest || (log->target->context->snapshot_count > 1 && !log->target->origin.pod->restarted));
}

static void pod_log_snapshot(void *state, size_t snapshot) {
    (void)snapshot;
    poll_log(state);
}

static void pod_log_stop(void *state) {
    const struct run_context *ctx = ((struct pod_log *)state)->target->context;
    if (ctx->snapshot_count < ctx->schedule.count)
        poll_log(state);
}

static bool pod_log_busy(const void *state) {
    const struct pod_log *log = state;
    return log->call || fetch_busy(&log->earlier);
}

static void pod_log_close(void *state) {
    struct pod_log *log = state;
    struct target *target = log->target;
    if (log->call)
        target_fail(target, CAPTURE_LOGS, LOG_FILE, "there was still no answer when the run ended");
    else if (!log->file && !log->ended && !log->denials.count)
        target_absent(target, CAPTURE_LOGS, LOG_FILE, "no line came; --since takes earlier ones");
    http_client_cancel(&log->call);
    fetch_close(&log->earlier);
    if (log->file) {
        struct spool_label *label = spool_label(log->file);
        label->start = target->context->schedule.start_date - target->context->options->since;
        label->duration = run_context_date(target->context) - label->start;
        target_check(target, CAPTURE_LOGS, LOG_FILE, spool_keep(log->file));
    }
    buffer_free(&log->line);
    free(log);
}

const struct source pod_log_source = {.describe = pod_log_describe,
                                      .open = pod_log_open,
                                      .snapshot = pod_log_snapshot,
                                      .stop = pod_log_stop,
                                      .busy = pod_log_busy,
                                      .close = pod_log_close};
