/* The rows of the table `requests`. */
#pragma once

#include "facts/facts.h"

/* Unknown texts are NULL, and unknown numbers NaN. */
struct request_row {
    const char *request, *client, *summary, *file;
    double count; /* how many completed; 0 if only those in flight are known */
    double rate, latency, p50, p99, error_share, in_flight, share;
    struct texts clients; /* the busiest first */
};
