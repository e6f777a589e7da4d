/* Runs bytes through a redaction filter, for the tests of bundle/redact. */
#pragma once

#include "base/buffer.h"
#include "redact/redact.h"
#include "support/test.h"

static inline struct error *filter_collect(void *context, struct bytes chunk) {
    buffer_add(context, chunk);
    return NULL;
}

/* In chunks of random sizes up to `largest`. */
static inline struct error *filter_run(struct redactor *redactor, struct bytes in, size_t largest, struct buffer *out) {
    AUTO(redact_filter) filter = redact_filter_new(redactor, filter_collect, out);
    struct error *err = NULL;
    for (uint64_t seed = largest; in.length && !err;) {
        size_t size = 1 + test_random(&seed) % largest;
        err = redact_filter_write(filter, bytes_prefix(in, size));
        in = bytes_skip(in, size);
    }
    return err ? err : redact_filter_finish(filter);
}

static inline bool filter_holds(const struct buffer *content, const char *text) {
    return bytes_contains(buffer_bytes(content), text);
}
