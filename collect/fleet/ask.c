#include "fleet/ask.h"

#include "base/limits.h"
#include "base/units.h"
#include "sources/http/verdict.h"

#define PATIENCE (30 * SECOND)
#define LONGEST_PAUSE (5 * SECOND)
enum { ATTEMPTS = 4 };

struct question {
    struct run *run;
    struct request request;
    struct answer *answer;
    struct call *call;
    struct timer retry;
    unsigned attempts;
    struct error *failure;
};

static bool on_chunk(void *context, struct bytes chunk) {
    struct buffer *body = &((struct question *)context)->answer->body;
    buffer_add(body, chunk);
    return body->length <= LIMIT_JSON_BYTES;
}

static struct error *explain(const struct question *question, const struct reply *reply) {
    if (question->answer->body.length > LIMIT_JSON_BYTES)
        return error_new("the answer passed the limit of %s", units_size(LIMIT_JSON_BYTES).text);
    AUTO_FREE char *reason = verdict_explain(reply, question->run->redactor);
    return error_new("%s", reason);
}

static void on_reply(void *context, const struct reply *reply) {
    struct question *question = context;
    enum verdict verdict = verdict_of(reply, &(struct endpoint){0});
    question->answer->status = reply->status;
    bool may_pass = verdict_may_pass(reply->status) && question->attempts == 1;
    if (may_pass || (verdict == VERDICT_BUSY && question->attempts < ATTEMPTS))
        loop_arm(question->run->loop, &question->retry,
                 loop_now() + MIN(MAX(reply->retry_after, SECOND), LONGEST_PAUSE));
    else if (verdict != VERDICT_OK)
        question->failure = explain(question, reply);
}

static void send_request(void *context) {
    struct question *question = context;
    question->attempts++;
    buffer_free(&question->answer->body);
    client_get(question->run->client, question->request, &question->call);
}

struct error *ask_get(struct run *run, const struct access *access, const char *path, struct answer *answer) {
    struct question question = {
        .run = run,
        .request = {access, path, run_patience(run, PATIENCE), .receive = on_chunk, .done = on_reply,
                    .context = &question},
        .answer = answer,
        .retry = {.fire = send_request, .context = &question},
    };
    send_request(&question);
    while (question.call || question.retry.armed)
        loop_turn(run->loop);
    return question.failure;
}
