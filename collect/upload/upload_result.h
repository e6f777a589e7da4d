/* What became of one attempt to upload. */
#pragma once

#include "options/options.h"

struct upload_result {
    char *reason;        /* NULL: it has arrived. Else the cause and the way out, masked; the caller frees it */
    bool retryable;      /* another attempt could succeed */
    int64_t retry_after; /* set by the caller; 0: the server did not say */
};

/* `detail` is libcurl's error buffer, and `reply` the start of the server's answer. */
struct upload_result upload_result_from_curl(const struct upload_options *options, CURL *easy, CURLcode result,
                                             const char *detail, struct bytes reply, bool is_all_sent);
