#include "fleet/sync_request.h"

#include "base/fixed_limits.h"
#include "base/units.h"
#include "connect/http_result.h"

#define REQUEST_TIMEOUT (30 * SECOND)
#define MAX_RETRY_DELAY (5 * SECOND)
enum { MAX_ATTEMPTS = 4 };

struct sync_request {
    const struct run_context *ctx;
    struct http_request request;
    struct sync_response *response;
    struct http_call *call;
    struct timer retry;
    unsigned attempts;
    struct error *failure;
};

static bool on_chunk(void *context, struct bytes chunk) {
    struct buffer *body = &((struct sync_request *)context)->response->body;
    buffer_add(body, chunk);
    return body->length <= MAX_COLLECTED_JSON_BYTES;
}

static struct error *explain(const struct sync_request *question, const struct http_reply *reply) {
    if (question->response->body.length > MAX_COLLECTED_JSON_BYTES)
        return error_new("the answer passed the limit of %s", units_size(MAX_COLLECTED_JSON_BYTES).text);
    AUTO_FREE char *reason = http_result_explain(reply, question->ctx->redactor);
    return error_new("%s", reason);
}

static void on_reply(void *context, const struct http_reply *reply) {
    struct sync_request *question = context;
    enum http_result verdict = http_result_classify(reply, &(struct endpoint){0});
    question->response->status = reply->status;
    bool may_pass = http_result_is_transient(reply->status) && question->attempts == 1;
    if (may_pass || (verdict == HTTP_RESULT_BUSY && question->attempts < MAX_ATTEMPTS))
        loop_arm(question->ctx->loop, &question->retry,
                 loop_now() + MIN(MAX(reply->retry_after, SECOND), MAX_RETRY_DELAY));
    else if (verdict != HTTP_RESULT_OK)
        question->failure = explain(question, reply);
}

static void send_request(void *context) {
    struct sync_request *question = context;
    question->attempts++;
    buffer_free(&question->response->body);
    http_client_get(question->ctx->client, question->request, &question->call);
}

struct error *sync_request_get(const struct run_context *ctx, const struct http_access *access, const char *path,
                               struct sync_response *answer) {
    struct sync_request question = {
        .ctx = ctx,
        .request = {access, path, run_context_timeout(ctx, REQUEST_TIMEOUT), .receive = on_chunk, .done = on_reply,
                    .context = &question},
        .response = answer,
        .retry = {.fire = send_request, .context = &question},
    };
    send_request(&question);
    while (question.call || question.retry.armed)
        loop_run_once(ctx->loop);
    return question.failure;
}
