/* What became of one attempt to upload. */
#pragma once

#include "run/options.h"

struct outcome {
    char *reason;        /* NULL: it has arrived. Else the cause and the way out, masked; the caller frees it */
    bool may_pass;       /* another attempt could succeed */
    int64_t retry_after; /* 0: the server did not say */
};

/* `detail` is libcurl's error buffer, and `reply` the start of the server's answer. */
struct outcome outcome_of(const struct upload_options *options, CURL *easy, CURLcode result, const char *detail,
                          struct bytes reply, bool is_all_sent);
