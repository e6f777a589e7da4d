/* A blocking HTTP GET, for use before the collection starts. A request to a busy server is retried after a delay. */
#pragma once

#include "core/run_context.h"

struct sync_response {
    struct buffer body; /* first, so that AUTO_FREE frees it */
    long status;        /* 0 if there was no reply */
};

/* Fails unless a complete 2xx reply came. The error describes the reply, with secrets masked. */
struct error *sync_request_get(const struct run_context *ctx, const struct http_access *access, const char *path,
                               struct sync_response *response) MUST_USE;
