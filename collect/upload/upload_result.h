/* Interprets the result of one upload attempt. */
#pragma once

#include "options/options.h"

struct upload_result {
    char *reason;        /* NULL on success. Otherwise the cause and advice, with secrets masked; the caller frees it */
    bool retryable;      /* another attempt could succeed */
    int64_t retry_after; /* set by the caller; 0 if the server did not say */
};

/* `detail` is libcurl's error buffer, and `reply` is the start of the reply's body. */
struct upload_result upload_result_from_curl(const struct upload_options *options, CURL *easy, CURLcode code,
                                             const char *detail, struct bytes reply, bool is_all_sent);
