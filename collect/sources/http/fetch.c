#include "sources/http/fetch.h"

#include "base/units.h"
#include "sources/source.h"

/* How far past the end of the run a retry may be sent. */
#define LATEST_RETRY (2500 * MILLISECOND)
#define ABOUT_TO_END (600 * MILLISECOND)

/* A file that is being redacted takes more memory than this, so in a fleet a shorter reply waits until it is whole. */
enum { HELD_BYTES = 256 << 10 };

static void set_outcome(struct fetch *fetch, enum http_result verdict, char *reason) {
    free(fetch->reason);
    fetch->result = verdict;
    fetch->reason = reason;
}

static struct spool_file *file_of(struct fetch *fetch) {
    if (!fetch->file)
        fetch->file = target_create_file(fetch->target, fetch->file_name, fetch->kind, SPOOL_WHOLE);
    if (fetch->buffered.length)
        spool_write(fetch->file, buffer_bytes(&fetch->buffered)); /* a failure shows at the next use */
    buffer_free(&fetch->buffered);
    return fetch->file;
}

static bool on_chunk(void *context, struct bytes chunk) {
    struct fetch *fetch = context;
    fetch->received += chunk.length;
    if (fetch->soft_limit && fetch->received > fetch->soft_limit && !fetch->half_closed)
        fetch->half_closed = http_client_half_close(fetch->call);
    if (fetch->received <= HELD_BYTES && fetch->target->context->target_count > 1) {
        buffer_add(&fetch->buffered, chunk);
        return true;
    }
    return fetch->received <= body_limit(fetch->body) && spool_write(file_of(fetch), chunk);
}

/* Some servers leave out the last newline of their metrics. With chunks, its lack counts only if it was there before.
 */
static bool is_truncated(struct fetch *fetch, enum http_framing framing) {
    bool is_checked = framing == FRAMING_CLOSE || (framing == FRAMING_CHUNKED && fetch->body == BODY_PROMETHEUS);
    if (!is_checked || (fetch->body == BODY_DUMP && fetch->received == BODY_MAX_DUMP))
        return false;
    AUTO(stream) content = fetch_read(fetch);
    bool truncated = content && body_is_truncated(fetch->body, content);
    fetch->has_seen_complete_body |= !truncated;
    return truncated && (framing == FRAMING_CLOSE || fetch->has_seen_complete_body);
}

static void examine_body(struct fetch *fetch, const struct http_reply *reply) {
    if (fetch->received > body_limit(fetch->body)) {
        fetch->disabled = true;
        set_outcome(fetch, HTTP_RESULT_FAILED,
                    xasprintf("the answer passed the limit of %s", units_size((double)body_limit(fetch->body)).text));
        return;
    }
    AUTO(stream) content = NULL;
    AUTO(error) unstored = spool_seal(file_of(fetch), &content);
    AUTO(error) unfit = unstored ? NULL : body_check(fetch->body, content, &fetch->summary);
    if (unstored || unfit)
        set_outcome(fetch, unfit && fetch->optional ? HTTP_RESULT_ABSENT : HTTP_RESULT_FAILED,
                    xstrdup(error_message(unstored ? unstored : unfit)));
    else if (is_truncated(fetch, reply->framing))
        set_outcome(fetch, HTTP_RESULT_FAILED, xstrdup("the connection was closed in the middle of the answer"));
    struct spool_label *label = spool_label(fetch->file);
    label->start = schedule_date(&fetch->target->context->schedule, reply->sent);
    if (fetch->seconds)
        label->duration =
            fetch->summary.duration ? fetch->summary.duration : MIN(loop_now() - reply->sent, fetch->seconds * SECOND);
}

static void examine(struct fetch *fetch, const struct http_reply *reply) {
    fetch->status = reply->status;
    fetch->sent = reply->sent;
    /* A write error is our own refusal to take more. */
    enum http_result verdict =
        reply->result == CURLE_WRITE_ERROR ? HTTP_RESULT_OK : http_result_classify(reply, fetch->endpoint);
    bool is_unavailable = reply->status >= 502 && reply->status <= 504;
    if (fetch->optional && reply->status / 100 > 2 && verdict != HTTP_RESULT_BUSY && !is_unavailable)
        verdict = HTTP_RESULT_ABSENT;
    set_outcome(fetch, verdict,
                verdict == HTTP_RESULT_OK ? NULL : http_result_explain(reply, fetch->target->context->redactor));
    if (verdict == HTTP_RESULT_OK)
        examine_body(fetch, reply);
    /* What was there before and is gone now, as in a restart, has failed. */
    if (fetch->result == HTTP_RESULT_ABSENT && fetch->has_succeeded)
        fetch->result = HTTP_RESULT_FAILED;
    if (fetch->result == HTTP_RESULT_OK)
        fetch->target->last_success = MAX(fetch->target->last_success, reply->sent);
    else
        spool_discard(TAKE(fetch->file));
    fetch->is_denied = http_result_count_denial(&fetch->denials, fetch->result);
    fetch->retry_delay = MAX(reply->retry_after, http_result_backoff(&fetch->denials));
    buffer_free(&fetch->buffered);
}

/* An error that may pass gets one more attempt, so that it costs no file. */
static bool may_retry(const struct fetch *fetch) {
    const struct run_context *ctx = fetch->target->context;
    int64_t deadline = schedule_end(&ctx->schedule) + (fetch->seconds ? 0 : LATEST_RETRY);
    if (ctx->interrupted || loop_now() + fetch->retry_delay >= deadline)
        return false;
    if (fetch->result == HTTP_RESULT_BUSY)
        return fetch->attempts <= fetch->retries;
    bool is_first_error = fetch->attempts == 1 && fetch->denials.count <= 1;
    return is_first_error && fetch->result != HTTP_RESULT_CUT_OFF && http_result_is_transient(fetch->status);
}

static void on_reply(void *context, const struct http_reply *reply) {
    struct fetch *fetch = context;
    examine(fetch, reply);
    if (may_retry(fetch)) {
        loop_arm(fetch->target->context->loop, &fetch->retry, loop_now() + fetch->retry_delay);
        return;
    }
    if (!reply->connected || reply->status / 100 > 2)
        go_budget_refund(fetch->target, fetch->cost);
    if (fetch->done)
        fetch->done(fetch);
    else
        fetch_finish(fetch);
    spool_discard(TAKE(fetch->file));
    if (fetch->has_pending_snapshot && !fetch_busy(fetch)) {
        fetch->has_pending_snapshot = false;
        if (!fetch->target->context->interrupted)
            fetch_snapshot(fetch, fetch->pending_snapshot);
    }
}

static void send_request(void *context) {
    struct fetch *fetch = context;
    fetch->attempts++;
    fetch->received = 0;
    fetch->half_closed = false;
    struct http_request request = {
        .access = fetch->access ? fetch->access : &fetch->target->access,
        .path = fetch->request_path,
        .timeout = fetch->seconds * SECOND + FETCH_TIMEOUT,
        .long_running = fetch->seconds > 0,
        .receive = on_chunk,
        .done = on_reply,
        .context = fetch,
    };
    http_client_get(fetch->target->context->client, request, &fetch->call);
}

/* `text` may be what is held. */
static void replace_text(char **held, const char *text) {
    char *copy = xstrdup(text);
    free(*held);
    *held = copy;
}

void fetch_start(struct fetch *fetch, const char *path, const char *file, int64_t seconds) {
    replace_text(&fetch->request_path, path);
    replace_text(&fetch->file_name, file);
    fetch->seconds = seconds;
    fetch->attempts = 0;
    fetch->retry = (struct timer){.fire = send_request, .context = fetch};
    send_request(fetch);
}

void fetch_skip_snapshot(struct fetch *fetch, size_t snapshot) {
    AUTO_FREE char *file = target_snapshot_file(fetch->target, snapshot, fetch->name);
    target_absent(fetch->target, fetch->capture, file, "not asked for, as the request before was still unanswered");
}

void fetch_snapshot(struct fetch *fetch, size_t snapshot) {
    if (fetch->disabled)
        return;
    if (fetch_busy(fetch)) {
        if (fetch->has_pending_snapshot)
            fetch_skip_snapshot(fetch, fetch->pending_snapshot);
        fetch->has_pending_snapshot = true;
        fetch->pending_snapshot = snapshot;
        return;
    }
    free(fetch->file_name);
    fetch->file_name = target_snapshot_file(fetch->target, snapshot, fetch->name);
    fetch->snapshot = snapshot;
    if (!fetch->prepare || fetch->prepare(fetch))
        fetch_start(fetch, fetch->path, fetch->file_name, 0);
}

void fetch_skip_for_budget(struct fetch *fetch, const char *reason) {
    struct target *target = fetch->target;
    target_absent(target, fetch->capture, fetch->file_name, "left out, as %s", reason);
    if (fetch->skip_reported)
        return;
    fetch->skip_reported = true;
    target_note(target, fetch->capture, "fewer were taken, or none, as %s", reason);
    target_warn(target, "some captures are left out to spare the service's memory; the manifest says which, and why");
}

bool fetch_admit(struct fetch *fetch, struct request_cost cost, enum request_priority priority) {
    AUTO_FREE char *reason = NULL;
    if (!go_budget_allows(fetch->target, cost, priority, &reason)) {
        fetch_skip_for_budget(fetch, reason);
        return false;
    }
    fetch->cost = cost;
    go_budget_spend(fetch->target, cost);
    return true;
}

static void report_absence(struct fetch *fetch) {
    struct target *target = fetch->target;
    if (fetch->absence_reported)
        return;
    fetch->absence_reported = true;
    /* Every Go program has these, so without them it has none. */
    bool is_basic =
        fetch->capture == CAPTURE_CPU || fetch->capture == CAPTURE_HEAP || fetch->capture == CAPTURE_GOROUTINE;
    const char *enable = is_basic ? target->service->enable_advice : NULL;
    target_absent(target, fetch->capture, fetch->file_name, "not offered (%s)%s%s", fetch->reason, enable ? "; " : "",
                  enable ? enable : "");
    if (is_basic)
        target_warn(target, "profiling is off (HTTP %ld)%s%s", fetch->status, enable ? "; " : "", enable ? enable : "");
}

bool fetch_finish(struct fetch *fetch) {
    struct target *target = fetch->target;
    fetch->disabled |= !fetch->has_succeeded && fetch->is_denied;
    switch (fetch->result) {
    case HTTP_RESULT_OK:
        fetch->has_succeeded = true;
        if (target->is_unconfirmed && fetch->body == BODY_PPROF) {
            target->is_unconfirmed = false;
            target_update_manifest(target);
        }
        target->unreachable &= fetch->access != NULL;
        return target_check(target, fetch->capture, fetch->file_name, spool_keep(TAKE(fetch->file)));
    case HTTP_RESULT_ABSENT:
        report_absence(fetch);
        return false;
    case HTTP_RESULT_REFUSED:
        target_refuse(target, fetch->capture, fetch->file_name, fetch->status, fetch->endpoint->needs);
        return false;
    default:
        target_fail(target, fetch->capture, fetch->file_name, "%s", fetch->reason);
        return false;
    }
}

char *fetch_explain_wait(const struct fetch *fetch, const char *verb) {
    return fetch->status ? xasprintf("the server %s busy (%s)", verb, fetch->reason) : xstrdup(fetch->reason);
}

void fetch_give_up(struct fetch *fetch) {
    AUTO_FREE char *cause = fetch_explain_wait(fetch, "stayed");
    target_fail(fetch->target, fetch->capture, fetch->file_name, "%s", cause);
}

struct stream *fetch_read(struct fetch *fetch) {
    struct stream *content = NULL;
    AUTO(error) err = fetch->file ? spool_seal(fetch->file, &content) : NULL;
    return err ? NULL : content;
}

bool fetch_busy(const struct fetch *fetch) {
    return fetch->call || fetch->retry.armed;
}

static void drop_unsent(struct fetch *fetch) {
    struct target *target = fetch->target;
    http_client_cancel(&fetch->call);
    if (!target->context->interrupted && !(target->share.slot_count && fetch->has_succeeded))
        target_fail(target, fetch->capture, fetch->file_name, "it got no connection before the run ended");
}

/* The API server's proxy takes hurrying for a client that has gone, so there a profile ends in time or not at all. */
static void stop_behind_gateway(struct fetch *fetch, int64_t left) {
    if (left < RUN_GRACE_INTERRUPTED - SECOND || !fetch->target->context->interrupted)
        return;
    http_client_cancel(&fetch->call);
    target_absent(fetch->target, fetch->capture, fetch->file_name,
                  "the run was interrupted, and a profile can't be ended early through the API server's proxy");
}

/* Any proxy may do the same, so it is not done without need. */
void fetch_stop(struct fetch *fetch) {
    if (fetch->retry.armed) {
        loop_disarm(fetch->target->context->loop, &fetch->retry);
        fetch_finish(fetch);
    }
    int64_t sent = fetch->call ? http_client_sent_time(fetch->call) : 0;
    int64_t left = sent + fetch->seconds * SECOND - loop_now();
    if (!fetch->call || fetch->half_closed || (sent && left < ABOUT_TO_END))
        return;
    if (sent && fetch->target->access.gateway)
        stop_behind_gateway(fetch, left);
    else if (!(fetch->half_closed = http_client_half_close(fetch->call)))
        drop_unsent(fetch);
}

/* It has given its file before, and the target has answered other requests of the last snapshot. */
static bool is_only_late(const struct fetch *fetch) {
    const struct run_context *ctx = fetch->target->context;
    if (!fetch->has_succeeded || fetch->seconds || ctx->snapshot_count < 2)
        return false;
    /* One that was sent before the last two snapshots is stuck. */
    int64_t sent = fetch->call ? http_client_sent_time(fetch->call) : 0;
    if (sent && sent < schedule_due(&ctx->schedule, ctx->snapshot_count - 2))
        return false;
    return fetch->target->last_success >= schedule_due(&ctx->schedule, ctx->snapshot_count - 1);
}

static void report_unanswered(const struct fetch *fetch, const char *file, const char *cause) {
    if (is_only_late(fetch))
        target_absent(fetch->target, fetch->capture, file,
                      "it had not arrived when the run ended; the earlier ones are in the bundle");
    else
        target_fail(fetch->target, fetch->capture, file, "%s when the run ended", cause);
}

void fetch_abandon_snapshot(struct fetch *fetch, size_t snapshot) {
    AUTO_FREE char *file = target_snapshot_file(fetch->target, snapshot, fetch->name);
    report_unanswered(fetch, file, "there was still no answer");
}

void fetch_close(struct fetch *fetch) {
    if (fetch->call)
        report_unanswered(fetch, fetch->file_name,
                          fetch->received ? "the answer was still arriving" : "there was still no answer");
    else if (fetch->retry.armed)
        fetch_finish(fetch);
    http_client_cancel(&fetch->call);
    if (fetch->retry.armed)
        loop_disarm(fetch->target->context->loop, &fetch->retry);
    spool_discard(fetch->file);
    buffer_free(&fetch->buffered);
    free(fetch->reason);
    free(fetch->request_path);
    free(fetch->file_name);
}

bool fetch_is_offered(const struct target *target, enum capture capture) {
    return target_has_pprof(target) && target_wants(target, capture) &&
           !(target->service->missing_profiles & CAPTURE_BIT(capture));
}

struct fetch fetch_of_profile(struct target *target, enum capture capture, void (*done)(struct fetch *), void *owner) {
    bool offered = fetch_is_offered(target, capture);
    if (!offered && target_wants(target, capture))
        target_absent(target, capture, NULL, "%s does not offer it", target->service->name);
    return (struct fetch){.target = target,
                          .endpoint = &target->service->profiles,
                          .capture = capture,
                          .body = capture == CAPTURE_TRACE  ? BODY_TRACE
                                  : capture == CAPTURE_DUMP ? BODY_DUMP
                                                            : BODY_PPROF,
                          .kind = capture_name(capture),
                          .done = done,
                          .owner = owner,
                          .disabled = !offered};
}

void fetch_set_endpoint(struct fetch *fetch, const char *endpoint, const char *name) {
    enum { RETRIES = 2 };
    const struct target *target = fetch->target;
    if (!fetch->disabled)
        fetch->path = arena_printf(target->context->arena, "%s%s", target->service->profiles.path, endpoint);
    fetch->name = name;
    fetch->retries = RETRIES;
}

void fetch_describe_profile(const struct target *target, struct dry_run_plan *plan, enum capture capture,
                            const char *endpoint, const char *name, const char *when) {
    if (!fetch_is_offered(target, capture))
        return;
    AUTO_FREE char *action = xasprintf("GET %s%s", target->service->profiles.path, endpoint);
    AUTO_FREE char *file = xasprintf("<snapshot>/%s", name);
    plan->add(plan, action, file, when);
}
