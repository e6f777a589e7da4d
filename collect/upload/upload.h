/* Uploads a finished file with PUT, or as a field of a multipart form, and retries with exponential backoff. It blocks.
 * destination.h handles the URL and the headers, and upload_result.h interprets the server's reply. */
#pragma once

#include "options/options.h"

struct upload_observer {
    void (*progress)(void *context, uint64_t sent, uint64_t size); /* called many times a second */
    void (*retry)(void *context, const char *reason, int64_t delay);
    void *context;
};

/* A pending SIGINT or SIGTERM, which the caller has blocked, aborts the upload and stays pending. Errors and retry
 * reasons contain no secret from the options. */
struct error *upload_file(const struct upload_options *options, const char *path, struct upload_observer observer)
    MUST_USE;
