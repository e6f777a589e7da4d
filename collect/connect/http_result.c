#include "connect/http_result.h"

#include "base/units.h"
#include "redact/redact.h"

enum { LASTING_DENIALS = 3 };
#define LASTING_DENIAL_TIME (10 * SECOND)

/* What Go, and the products that wrap its handlers, say. */
static const struct {
    const char *words;
    enum http_result verdict;
} sayings[] = {
    {"profiling already in use", HTTP_RESULT_BUSY},
    {"already enabled", HTTP_RESULT_BUSY},
    {"exceeds server's WriteTimeout", HTTP_RESULT_TOO_LONG},
    {"exceeds max request duration", HTTP_RESULT_TOO_LONG},
};

static bool hung_up(const struct http_reply *reply) {
    return reply->result == CURLE_GOT_NOTHING || reply->result == CURLE_RECV_ERROR || reply->result == CURLE_SEND_ERROR;
}

/* Then it was not for the time that it took. */
static bool came_at_once(const struct http_reply *reply) {
    return loop_now() - reply->sent < SECOND;
}

static bool is_absent(const struct http_reply *reply, const struct endpoint *endpoint) {
    AUTO_FREE char *status = xasprintf("HTTP %ld", reply->status);
    return endpoint->absent &&
           (regex_matches(endpoint->absent, reply->head) || regex_matches(endpoint->absent, bytes_of(status)));
}

static enum http_result of_status(const struct http_reply *reply) {
    switch (reply->status) {
    case 401:
    case 403:
        return HTTP_RESULT_REFUSED;
    case 404:
    case 405:
    case 415:
        return HTTP_RESULT_ABSENT;
    case 429:
        return HTTP_RESULT_BUSY;
    case 502:
    case 503:
    case 504:
        return came_at_once(reply) ? HTTP_RESULT_FAILED : HTTP_RESULT_CUT_OFF;
    default:
        return HTTP_RESULT_FAILED;
    }
}

enum http_result http_result_classify(const struct http_reply *reply, const struct endpoint *endpoint) {
    if (reply->status / 100 == 2)
        return reply->result == CURLE_OK ? HTTP_RESULT_OK : HTTP_RESULT_FAILED;
    /* A server that is past its limit on connections may just close them. */
    if (reply->status == 0)
        return !hung_up(reply) ? HTTP_RESULT_FAILED : came_at_once(reply) ? HTTP_RESULT_BUSY : HTTP_RESULT_CUT_OFF;
    if (is_absent(reply, endpoint))
        return HTTP_RESULT_ABSENT;
    for (size_t i = 0; i < COUNT_OF(sayings); i++)
        if (bytes_contains(reply->head, sayings[i].words))
            return sayings[i].verdict;
    return of_status(reply);
}

bool http_result_is_transient(long status) {
    return status == 401 || status == 403 || status == 408 || status == 502 || status == 503 || status == 504;
}

bool http_result_count_denial(struct denials *denials, enum http_result verdict) {
    if (verdict != HTTP_RESULT_REFUSED && verdict != HTTP_RESULT_ABSENT) {
        *denials = (struct denials){0};
        return false;
    }
    if (denials->count++ == 0)
        denials->first = loop_now();
    return denials->count >= LASTING_DENIALS && loop_now() - denials->first >= LASTING_DENIAL_TIME;
}

int64_t http_result_backoff(const struct denials *denials) {
    enum { MAX_DOUBLINGS = 3 };
    return denials->count ? SECOND << MIN(denials->count - 1, MAX_DOUBLINGS) : SECOND;
}

/* The rest of a redirect's URL is no help, and may hold a secret. */
static char *explain_redirect(const struct http_reply *reply) {
    AUTO(arena) arena = arena_new();
    struct address to;
    AUTO(error) err = address_parse(arena, reply->location, &to);
    return xasprintf("HTTP %ld, a redirect%s%s, which is never followed", reply->status, err ? "" : " to ",
                     err ? "" : to.endpoint);
}

/* Kubernetes wraps what it has to say in a Status. */
static char *words_of(struct bytes body) {
    AUTO(cJSON) status = cJSON_ParseWithLength(body.data, body.length);
    const char *message = json_text(status, "apiVersion") ? json_text(status, "message") : NULL;
    return message ? xstrdup(message) : bytes_dup(body);
}

static char *explain_status(const struct http_reply *reply, struct redactor *redactor) {
    enum { LONGEST_QUOTE = 200 };
    if (reply->status / 100 == 3)
        return explain_redirect(reply);
    /* Masked before it is cut, as half a secret would not be recognised. */
    AUTO_FREE char *body = words_of(reply->head);
    AUTO_FREE char *masked = redact_text(redactor, body);
    struct bytes rest = bytes_trim(bytes_of(masked));
    AUTO_BUFFER quote = {0};
    for (struct bytes word; *masked != '<' && quote.length < LONGEST_QUOTE && (word = bytes_word(&rest)).length;)
        buffer_printf(&quote, "%s%.*s", quote.length ? " " : ": ", BYTES_ARG(bytes_prefix(word, LONGEST_QUOTE)));
    return xasprintf("HTTP %ld%s", reply->status, buffer_text(&quote));
}

char *http_result_explain(const struct http_reply *reply, struct redactor *redactor) {
    if (reply->status && reply->status / 100 != 2)
        return explain_status(reply, redactor);
    if (!reply->connected)
        return xasprintf("can't connect: %s", reply->result == CURLE_OPERATION_TIMEDOUT ? "timed out" : reply->detail);
    if (reply->result == CURLE_OPERATION_TIMEDOUT)
        return xasprintf("%s within %s", reply->status ? "the answer did not end" : "no answer",
                         units_duration(timestamp_seconds(loop_now() - reply->sent)).text);
    if (hung_up(reply) || reply->result == CURLE_PARTIAL_FILE)
        return xasprintf("the connection was closed %s",
                         reply->status ? "in the middle of the answer" : "with no answer");
    return xstrdup(reply->detail);
}
