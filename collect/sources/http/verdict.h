/* What a reply that did not succeed means. */
#pragma once

#include "net/client.h"
#include "services/service.h"

enum verdict {
    VERDICT_OK,
    VERDICT_ABSENT,   /* the product does not offer it, or has it turned off */
    VERDICT_REFUSED,  /* for want of a permission */
    VERDICT_BUSY,     /* worth asking again after a pause */
    VERDICT_TOO_LONG, /* a shorter profile would be served */
    VERDICT_CUT,      /* something gave up waiting for the answer, perhaps because it took too long */
    VERDICT_FAILED,
};

enum verdict verdict_of(const struct reply *reply, const struct endpoint *endpoint);

/* Whether a status often passes by itself: a proxy with no backend, a limit on requests, an ACL that has not been
 * replicated yet. The handler has not run, so asking again costs the service nothing. */
bool verdict_may_pass(long status);

/* An unbroken series of replies that refuse an endpoint, or say that it is absent. Zero it to start. */
struct denials {
    unsigned count;
    int64_t first; /* on the loop's clock */
};

/* Counts a reply. True once the denial has lasted, so that asking again is of no use. */
bool verdict_count_denial(struct denials *denials, enum verdict verdict);

/* How long to wait before the next request: a second, doubled for each denial. */
int64_t verdict_backoff(const struct denials *denials);

/* In words, with the start of what the server said and any secret in that masked. The caller frees it. */
struct redactor;
char *verdict_explain(const struct reply *reply, struct redactor *redactor);
