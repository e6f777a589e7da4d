/* Sends a finished file by PUT, or as a field of a form, and tries again where that may help. It blocks. */
#pragma once

#include "options/options.h"

struct upload_observer {
    void (*progress)(void *context, uint64_t sent, uint64_t size); /* often */
    void (*retry)(void *context, const char *reason, int64_t pause);
    void *context;
};

/* A blocked SIGINT or SIGTERM that is pending ends it, and stays pending. No reason holds a secret of the options. */
struct error *upload_file(const struct upload_options *options, const char *path, struct upload_observer observer)
    MUST_USE;
