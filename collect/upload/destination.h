/* The upload's URL and headers. A presigned URL is a credential, so messages never show more of it than the host. */
#pragma once

#include "options/options.h"
#include "redact/redact.h"

/* Validates the options, so that a mistake is reported before anything is collected. */
struct error *destination_check(const struct upload_options *options) MUST_USE;

/* Whether files with different names are stored side by side, and don't overwrite each other. */
bool destination_accepts_many_files(const struct upload_options *options);

/* Returns the URL for a file with that name. The caller frees it. */
char *destination_url(const struct upload_options *options, const char *name);

/* Returns "host" or "host:port", for messages. The caller frees it. */
char *destination_host(const char *url);

/* Returns when a presigned URL expires, or 0 if it does not say. */
int64_t destination_expiry(const char *url);

/* Returns a header that the store requires and the user has not given, such as Azure's blob type, or NULL. */
const char *destination_required_header(const struct upload_options *options);

/* Gives the URL and the headers' values to the redactor. They can occur in the evidence, for example in the command
 * line of our parent shell. */
void destination_register_secrets(const struct upload_options *options, struct redactor *redactor);
