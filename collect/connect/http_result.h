/* What a reply that did not succeed means. */
#pragma once

#include "net/http_client.h"
#include "services/service.h"

enum http_result {
    HTTP_RESULT_OK,
    HTTP_RESULT_ABSENT,   /* the product does not offer it, or has it turned off */
    HTTP_RESULT_REFUSED,  /* for want of a permission */
    HTTP_RESULT_BUSY,     /* worth asking again after a pause */
    HTTP_RESULT_TOO_LONG, /* a shorter profile would be served */
    HTTP_RESULT_CUT_OFF,  /* something gave up waiting for the answer, perhaps because it took too long */
    HTTP_RESULT_FAILED,
};

enum http_result http_result_classify(const struct http_reply *reply, const struct endpoint *endpoint);

/* Whether a status often passes by itself: a proxy with no backend, a limit on requests, an ACL that has not been
 * replicated yet. The handler has not run, so asking again costs the service nothing. */
bool http_result_is_transient(long status);

/* An unbroken series of replies that refuse an endpoint, or say that it is absent. Zero it to start. */
struct denials {
    unsigned count;
    int64_t first; /* on the loop's clock */
};

/* Counts a reply. True once the denial has lasted, so that asking again is of no use. */
bool http_result_count_denial(struct denials *denials, enum http_result verdict);

/* How long to wait before the next request: a second, doubled for each denial. */
int64_t http_result_backoff(const struct denials *denials);

/* In words, with the start of what the server said and any secret in that masked. The caller frees it. */
struct redactor;
char *http_result_explain(const struct http_reply *reply, struct redactor *redactor);
