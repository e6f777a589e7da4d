#include "connect/http_result.h"

#include "base/units.h"
#include "redact/redact.h"

/* Denials count as permanent after this many, over this long. */
enum { MIN_PERMANENT_DENIALS = 3 };
#define MIN_PERMANENT_DENIAL_TIME (10 * SECOND)

enum { MAX_BACKOFF_DOUBLINGS = 3, MAX_QUOTE_BYTES = 200 };

/* The error messages of Go's pprof handlers, and of the products that wrap them. */
static const struct {
    const char *text;
    enum http_result result;
} known_messages[] = {
    {"profiling already in use", HTTP_RESULT_BUSY},
    {"already enabled", HTTP_RESULT_BUSY},
    {"exceeds server's WriteTimeout", HTTP_RESULT_TOO_LONG},
    {"exceeds max request duration", HTTP_RESULT_TOO_LONG},
};

static bool has_hung_up(const struct http_reply *reply) {
    return reply->result == CURLE_GOT_NOTHING || reply->result == CURLE_RECV_ERROR || reply->result == CURLE_SEND_ERROR;
}

/* A failure that came at once was not caused by a timeout. */
static bool came_at_once(const struct http_reply *reply) {
    return loop_now() - reply->sent < SECOND;
}

static bool matches_absent_pattern(const struct http_reply *reply, const struct endpoint *endpoint) {
    if (!endpoint->absent)
        return false;
    AUTO_FREE char *status = xasprintf("HTTP %ld", reply->status);
    return regex_matches(endpoint->absent, reply->head) || regex_matches(endpoint->absent, bytes_of(status));
}

static enum http_result classify_status(const struct http_reply *reply) {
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

static enum http_result classify_no_reply(const struct http_reply *reply) {
    if (!has_hung_up(reply))
        return HTTP_RESULT_FAILED;
    /* A server that is past its connection limit may just close new connections. */
    if (came_at_once(reply))
        return HTTP_RESULT_BUSY;
    return HTTP_RESULT_CUT_OFF;
}

enum http_result http_result_classify(const struct http_reply *reply, const struct endpoint *endpoint) {
    if (reply->status / 100 == 2)
        return reply->result == CURLE_OK ? HTTP_RESULT_OK : HTTP_RESULT_FAILED;
    if (reply->status == 0)
        return classify_no_reply(reply);
    if (matches_absent_pattern(reply, endpoint))
        return HTTP_RESULT_ABSENT;
    for (size_t i = 0; i < COUNT_OF(known_messages); i++)
        if (bytes_contains(reply->head, known_messages[i].text))
            return known_messages[i].result;
    return classify_status(reply);
}

bool http_result_is_transient(long status) {
    return status == 401 || status == 403 || status == 408 || status == 502 || status == 503 || status == 504;
}

bool http_result_count_denial(struct denials *denials, enum http_result result) {
    if (result != HTTP_RESULT_REFUSED && result != HTTP_RESULT_ABSENT) {
        *denials = (struct denials){0};
        return false;
    }
    if (denials->count == 0)
        denials->first = loop_now();
    denials->count++;
    return denials->count >= MIN_PERMANENT_DENIALS && loop_now() - denials->first >= MIN_PERMANENT_DENIAL_TIME;
}

int64_t http_result_backoff(const struct denials *denials) {
    if (denials->count == 0)
        return SECOND;
    return SECOND << MIN(denials->count - 1, MAX_BACKOFF_DOUBLINGS);
}

/* Only the host is shown. The rest of the URL is no help, and may hold a secret. */
static char *explain_redirect(const struct http_reply *reply) {
    AUTO(arena) arena = arena_new();
    struct address location;
    AUTO(error) err = address_parse(arena, reply->location, &location);
    if (err)
        return xasprintf("HTTP %ld, a redirect, which is never followed", reply->status);
    return xasprintf("HTTP %ld, a redirect to %s, which is never followed", reply->status, location.endpoint);
}

/* The body, or the message in it if it is a Kubernetes Status object. The caller frees it. */
static char *server_message(struct bytes body) {
    AUTO(cJSON) status = cJSON_ParseWithLength(body.data, body.length);
    const char *message = json_text(status, "message");
    if (message && json_text(status, "apiVersion"))
        return xstrdup(message);
    return bytes_dup(body);
}

/* Appends ": " and the first words of `text`, on one line. */
static void add_quote(struct buffer *quote, struct bytes text) {
    while (quote->length < MAX_QUOTE_BYTES) {
        struct bytes word = bytes_word(&text);
        if (!word.length)
            break;
        buffer_printf(quote, "%s%.*s", quote->length ? " " : ": ", BYTES_ARG(bytes_prefix(word, MAX_QUOTE_BYTES)));
    }
}

static char *explain_status(const struct http_reply *reply, struct redactor *redactor) {
    if (reply->status / 100 == 3)
        return explain_redirect(reply);
    /* It is masked before it is truncated, because half of a secret would not be recognised. */
    AUTO_FREE char *message = server_message(reply->head);
    AUTO_FREE char *masked = redact_text(redactor, message);
    AUTO_BUFFER quote = {0};
    bool is_html = masked[0] == '<';
    if (!is_html)
        add_quote(&quote, bytes_trim(bytes_of(masked)));
    return xasprintf("HTTP %ld%s", reply->status, buffer_text(&quote));
}

char *http_result_explain(const struct http_reply *reply, struct redactor *redactor) {
    if (reply->status && reply->status / 100 != 2)
        return explain_status(reply, redactor);
    bool timed_out = reply->result == CURLE_OPERATION_TIMEDOUT;
    if (!reply->connected)
        return xasprintf("can't connect: %s", timed_out ? "timed out" : reply->detail);
    if (timed_out) {
        struct units_text elapsed = units_duration(timestamp_seconds(loop_now() - reply->sent));
        if (reply->status)
            return xasprintf("the answer did not end within %s", elapsed.text);
        return xasprintf("no answer within %s", elapsed.text);
    }
    if (!has_hung_up(reply) && reply->result != CURLE_PARTIAL_FILE)
        return xstrdup(reply->detail);
    if (reply->status)
        return xstrdup("the connection was closed in the middle of the answer");
    return xstrdup("the connection was closed with no answer");
}
