/* One request before the clock starts, waited for. A busy server is asked again after a pause. */
#pragma once

#include "core/run_context.h"

struct sync_response {
    struct buffer body; /* first, so that AUTO_FREE frees it */
    long status;        /* 0: none came */
};

/* It fails unless all of a 2xx reply came. The error says what did, with secrets masked. */
struct error *sync_request_get(const struct run_context *ctx, const struct http_access *access, const char *path,
                               struct sync_response *answer) MUST_USE;
