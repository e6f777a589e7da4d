/* What an HTTP reply means for the collector, and whether asking again could help. */
#pragma once

#include "net/http_client.h"
#include "services/service.h"

struct redactor;

enum http_result {
    HTTP_RESULT_OK,
    HTTP_RESULT_ABSENT,   /* the product does not offer the endpoint, or has it turned off */
    HTTP_RESULT_REFUSED,  /* a permission is missing */
    HTTP_RESULT_BUSY,     /* ask again after a pause */
    HTTP_RESULT_TOO_LONG, /* a shorter profile would be served */
    HTTP_RESULT_CUT_OFF,  /* the server or a proxy gave up on the request, perhaps because it took too long */
    HTTP_RESULT_FAILED,
};

enum http_result http_result_classify(const struct http_reply *reply, const struct endpoint *endpoint);

/* Whether a status often goes away by itself, as from a proxy with no backend or an ACL that has not been replicated
 * yet. The handler has not run, so asking again costs the service nothing. */
bool http_result_is_transient(long status);

/* Consecutive replies that were HTTP_RESULT_REFUSED or HTTP_RESULT_ABSENT. Zero it to start. */
struct denials {
    unsigned count;
    int64_t first; /* on the loop's clock */
};

/* Counts a reply. Returns true once the denials have lasted so long that asking again is pointless. */
bool http_result_count_denial(struct denials *denials, enum http_result result);

/* How long to wait before the next request: one second, with exponential backoff after denials. */
int64_t http_result_backoff(const struct denials *denials);

/* Describes a failure, with the start of the server's message. Secrets in that are masked. The caller frees it. */
char *http_result_explain(const struct http_reply *reply, struct redactor *redactor);
