#include "sources/http/fetch.h"

#include "base/units.h"

/* How long after the end of the run a retry of a short request may still be sent. */
#define MAX_RETRY_OVERRUN (2500 * MILLISECOND)

/* A profile with less time left than this is not ended early. */
#define MIN_TIME_TO_SAVE (600 * MILLISECOND)

/* An open spool file takes more memory than this for its redactor. So with several targets, a reply is buffered until
 * it is complete or has this size. */
enum { MAX_BUFFERED_BYTES = 256 << 10 };

/* Takes ownership of `reason`. */
static void set_result(struct fetch *fetch, enum http_result result, char *reason) {
    free(fetch->reason);
    fetch->result = result;
    fetch->reason = reason;
}

/* Creates the spool file if need be, and moves the buffered bytes to it. */
static struct spool_file *flush_to_file(struct fetch *fetch) {
    if (!fetch->file)
        fetch->file = target_create_file(fetch->target, fetch->file_name, fetch->kind, SPOOL_WHOLE);
    if (fetch->buffered.length)
        spool_write(fetch->file, buffer_bytes(&fetch->buffered)); /* the next write, or the seal, reports a failure */
    buffer_free(&fetch->buffered);
    return fetch->file;
}

static bool on_chunk(void *context, struct bytes chunk) {
    struct fetch *fetch = context;
    fetch->received += chunk.length;
    if (fetch->soft_limit && fetch->received > fetch->soft_limit && !fetch->half_closed)
        fetch->half_closed = http_client_half_close(fetch->call);
    if (fetch->received <= MAX_BUFFERED_BYTES && fetch->target->context->target_count > 1) {
        buffer_add(&fetch->buffered, chunk);
        return true;
    }
    if (fetch->received > body_limit(fetch->body))
        return false;
    return spool_write(flush_to_file(fetch), chunk);
}

/* Checks the body's own ending where HTTP can't show a truncation. A proxy ends a chunked reply properly in any case.
 * But some servers never send the last newline of their metrics, so there it counts only if it was sent before. */
static bool is_truncated(struct fetch *fetch, enum http_framing framing) {
    bool needs_check = framing == FRAMING_CLOSE || (framing == FRAMING_CHUNKED && fetch->body == BODY_PROMETHEUS);
    bool truncated_by_go = fetch->body == BODY_DUMP && fetch->received == BODY_MAX_DUMP;
    if (!needs_check || truncated_by_go)
        return false;
    AUTO(stream) content = fetch_read(fetch);
    if (!content || !body_is_truncated(fetch->body, content)) {
        fetch->has_seen_complete_body = true;
        return false;
    }
    return framing == FRAMING_CLOSE || fetch->has_seen_complete_body;
}

static void set_file_times(struct fetch *fetch) {
    struct spool_label *label = spool_label(fetch->file);
    label->start = schedule_date(&fetch->target->context->schedule, fetch->sent);
    if (!fetch->seconds)
        return;
    label->duration = fetch->summary.duration;
    if (!label->duration)
        label->duration = MIN(loop_now() - fetch->sent, fetch->seconds * SECOND);
}

/* Changes the result if the body of a successful reply is not usable. */
static void check_body(struct fetch *fetch, enum http_framing framing) {
    uint64_t limit = body_limit(fetch->body);
    if (fetch->received > limit) {
        fetch->disabled = true;
        set_result(fetch, HTTP_RESULT_FAILED,
                   xasprintf("the answer passed the limit of %s", units_size((double)limit).text));
        return;
    }
    AUTO(stream) content = NULL;
    AUTO(error) err = spool_seal(flush_to_file(fetch), &content);
    if (err) {
        set_result(fetch, HTTP_RESULT_FAILED, xstrdup(error_message(err)));
        return;
    }
    err = body_check(fetch->body, content, &fetch->summary);
    if (err)
        set_result(fetch, fetch->optional ? HTTP_RESULT_ABSENT : HTTP_RESULT_FAILED, xstrdup(error_message(err)));
    else if (is_truncated(fetch, framing))
        set_result(fetch, HTTP_RESULT_FAILED, xstrdup("the connection was closed in the middle of the answer"));
    else
        set_file_times(fetch);
}

static enum http_result classify(const struct fetch *fetch, const struct http_reply *reply) {
    /* A write error means that on_chunk refused the data. check_body finds out why. */
    enum http_result result = HTTP_RESULT_OK;
    if (reply->result != CURLE_WRITE_ERROR)
        result = http_result_classify(reply, fetch->endpoint);
    bool is_temporary = result == HTTP_RESULT_BUSY || (reply->status >= 502 && reply->status <= 504);
    if (fetch->optional && reply->status >= 300 && !is_temporary)
        return HTTP_RESULT_ABSENT;
    return result;
}

static void record_reply(struct fetch *fetch, const struct http_reply *reply) {
    struct target *target = fetch->target;
    fetch->status = reply->status;
    fetch->sent = reply->sent;
    enum http_result result = classify(fetch, reply);
    if (result == HTTP_RESULT_OK) {
        set_result(fetch, result, NULL);
        check_body(fetch, reply->framing);
    } else {
        set_result(fetch, result, http_result_explain(reply, target->context->redactor));
    }
    /* An endpoint that worked before and is gone now, as during a restart, has failed. */
    if (fetch->result == HTTP_RESULT_ABSENT && fetch->has_succeeded)
        fetch->result = HTTP_RESULT_FAILED;
    if (fetch->result == HTTP_RESULT_OK)
        target->last_success = MAX(target->last_success, reply->sent);
    else
        spool_discard(TAKE(fetch->file));
    fetch->is_denied = http_result_count_denial(&fetch->denials, fetch->result);
    fetch->retry_delay = MAX(reply->retry_after, http_result_backoff(&fetch->denials));
    buffer_free(&fetch->buffered);
}

/* A busy server is asked again up to `retries` times, and a transient error gets one more attempt. */
static bool should_retry(const struct fetch *fetch) {
    const struct run_context *ctx = fetch->target->context;
    int64_t deadline = schedule_end(&ctx->schedule);
    if (!fetch->seconds)
        deadline += MAX_RETRY_OVERRUN;
    if (ctx->interrupted || loop_now() + fetch->retry_delay >= deadline)
        return false;
    if (fetch->result == HTTP_RESULT_BUSY)
        return fetch->attempts <= fetch->retries;
    bool is_first_error = fetch->attempts == 1 && fetch->denials.count <= 1;
    return is_first_error && fetch->result != HTTP_RESULT_CUT_OFF && http_result_is_transient(fetch->status);
}

static void on_reply(void *context, const struct http_reply *reply) {
    struct fetch *fetch = context;
    const struct run_context *ctx = fetch->target->context;
    record_reply(fetch, reply);
    if (should_retry(fetch)) {
        loop_arm(ctx->loop, &fetch->retry, loop_now() + fetch->retry_delay);
        return;
    }
    if (!reply->connected || reply->status >= 300)
        go_budget_refund(fetch->target, fetch->cost);
    if (fetch->done)
        fetch->done(fetch);
    else
        fetch_finish(fetch);
    spool_discard(TAKE(fetch->file));
    if (fetch->has_pending_snapshot && !fetch_busy(fetch)) {
        fetch->has_pending_snapshot = false;
        if (!ctx->interrupted)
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

/* `text` may be `*field` itself. */
static void replace_string(char **field, const char *text) {
    char *copy = xstrdup(text);
    free(*field);
    *field = copy;
}

void fetch_start(struct fetch *fetch, const char *path, const char *file, int64_t seconds) {
    replace_string(&fetch->request_path, path);
    replace_string(&fetch->file_name, file);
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
    if (fetch->prepare && !fetch->prepare(fetch))
        return;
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
    /* Every pprof server has these three, so if one is absent, profiling is turned off. */
    bool profiling_is_off =
        fetch->capture == CAPTURE_CPU || fetch->capture == CAPTURE_HEAP || fetch->capture == CAPTURE_GOROUTINE;
    AUTO_BUFFER advice = {0};
    if (profiling_is_off && target->service->enable_advice)
        buffer_printf(&advice, "; %s", target->service->enable_advice);
    target_absent(target, fetch->capture, fetch->file_name, "not offered (%s)%s", fetch->reason, buffer_text(&advice));
    if (profiling_is_off)
        target_warn(target, "profiling is off (HTTP %ld)%s", fetch->status, buffer_text(&advice));
}

static bool keep_file(struct fetch *fetch) {
    struct target *target = fetch->target;
    fetch->has_succeeded = true;
    if (target->is_unconfirmed && fetch->body == BODY_PPROF) {
        target->is_unconfirmed = false;
        target_update_manifest(target);
    }
    if (!fetch->access) /* the target itself has answered, and not its API server */
        target->unreachable = false;
    return target_check(target, fetch->capture, fetch->file_name, spool_keep(TAKE(fetch->file)));
}

bool fetch_finish(struct fetch *fetch) {
    if (fetch->is_denied && !fetch->has_succeeded)
        fetch->disabled = true;
    switch (fetch->result) {
    case HTTP_RESULT_OK:
        return keep_file(fetch);
    case HTTP_RESULT_ABSENT:
        report_absence(fetch);
        return false;
    case HTTP_RESULT_REFUSED:
        target_refuse(fetch->target, fetch->capture, fetch->file_name, fetch->status, fetch->endpoint->needs);
        return false;
    default:
        target_fail(fetch->target, fetch->capture, fetch->file_name, "%s", fetch->reason);
        return false;
    }
}

char *fetch_explain_wait(const struct fetch *fetch, const char *verb) {
    if (!fetch->status)
        return xstrdup(fetch->reason);
    return xasprintf("the server %s busy (%s)", verb, fetch->reason);
}

void fetch_give_up(struct fetch *fetch) {
    AUTO_FREE char *cause = fetch_explain_wait(fetch, "stayed");
    target_fail(fetch->target, fetch->capture, fetch->file_name, "%s", cause);
}

struct stream *fetch_read(struct fetch *fetch) {
    if (!fetch->file)
        return NULL;
    struct stream *content = NULL;
    AUTO(error) err = spool_seal(fetch->file, &content);
    return err ? NULL : content;
}

bool fetch_busy(const struct fetch *fetch) {
    return fetch->call || fetch->retry.armed;
}

/* For a request that is still waiting for a connection. */
static void cancel_unsent(struct fetch *fetch) {
    struct target *target = fetch->target;
    http_client_cancel(&fetch->call);
    bool had_its_turn = target->share.slot_count && fetch->has_succeeded;
    if (!target->context->interrupted && !had_its_turn)
        target_fail(target, fetch->capture, fetch->file_name, "it got no connection before the run ended");
}

/* The API server's proxy treats a half-close as a disconnect, so a profile behind it ends in its own time or not at
 * all. */
static void stop_behind_gateway(struct fetch *fetch, int64_t time_left) {
    if (!fetch->target->context->interrupted || time_left < RUN_GRACE_INTERRUPTED - SECOND)
        return;
    http_client_cancel(&fetch->call);
    target_absent(fetch->target, fetch->capture, fetch->file_name,
                  "the run was interrupted, and a profile can't be ended early through the API server's proxy");
}

void fetch_stop(struct fetch *fetch) {
    if (fetch->retry.armed) {
        loop_disarm(fetch->target->context->loop, &fetch->retry);
        fetch_finish(fetch);
    }
    if (!fetch->call || fetch->half_closed)
        return;
    int64_t sent = http_client_sent_time(fetch->call);
    if (sent) {
        /* Any other proxy may treat a half-close the same way, so it is not used without need. */
        int64_t time_left = sent + fetch->seconds * SECOND - loop_now();
        if (time_left < MIN_TIME_TO_SAVE)
            return;
        if (fetch->target->access.gateway) {
            stop_behind_gateway(fetch, time_left);
            return;
        }
    }
    fetch->half_closed = http_client_half_close(fetch->call);
    if (!fetch->half_closed)
        cancel_unsent(fetch);
}

/* Whether the endpoint has worked before, and the target has answered other requests of the last snapshot. */
static bool is_only_late(const struct fetch *fetch) {
    const struct run_context *ctx = fetch->target->context;
    if (!fetch->has_succeeded || fetch->seconds || ctx->snapshot_count < 2)
        return false;
    /* A request that was sent before the last two snapshots is stuck. */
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
    if (fetch->call && fetch->received)
        report_unanswered(fetch, fetch->file_name, "the answer was still arriving");
    else if (fetch->call)
        report_unanswered(fetch, fetch->file_name, "there was still no answer");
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
