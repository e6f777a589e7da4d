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
    struct sync_request *sync = context;
    buffer_add(&sync->response->body, chunk);
    return sync->response->body.length <= MAX_COLLECTED_JSON_BYTES;
}

static struct error *explain_failure(const struct sync_request *sync, const struct http_reply *reply) {
    if (sync->response->body.length > MAX_COLLECTED_JSON_BYTES)
        return error_new("the answer passed the limit of %s", units_size(MAX_COLLECTED_JSON_BYTES).text);
    AUTO_FREE char *reason = http_result_explain(reply, sync->ctx->redactor);
    return error_new("%s", reason);
}

static void on_reply(void *context, const struct http_reply *reply) {
    struct sync_request *sync = context;
    sync->response->status = reply->status;
    enum http_result result = http_result_classify(reply, &(struct endpoint){0});
    bool retry_transient = http_result_is_transient(reply->status) && sync->attempts == 1;
    bool retry_busy = result == HTTP_RESULT_BUSY && sync->attempts < MAX_ATTEMPTS;
    if (retry_transient || retry_busy) {
        int64_t delay = MIN(MAX(reply->retry_after, SECOND), MAX_RETRY_DELAY);
        loop_arm(sync->ctx->loop, &sync->retry, loop_now() + delay);
    } else if (result != HTTP_RESULT_OK) {
        sync->failure = explain_failure(sync, reply);
    }
}

static void send_request(void *context) {
    struct sync_request *sync = context;
    sync->attempts++;
    buffer_free(&sync->response->body);
    http_client_get(sync->ctx->client, sync->request, &sync->call);
}

struct error *sync_request_get(const struct run_context *ctx, const struct http_access *access, const char *path,
                               struct sync_response *response) {
    struct sync_request sync = {
        .ctx = ctx,
        .request = {access, path, run_context_timeout(ctx, REQUEST_TIMEOUT), .receive = on_chunk, .done = on_reply,
                    .context = &sync},
        .response = response,
        .retry = {.fire = send_request, .context = &sync},
    };
    send_request(&sync);
    while (sync.call || sync.retry.armed)
        loop_run_once(ctx->loop);
    return sync.failure;
}
