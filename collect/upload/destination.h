/* Where an upload goes. Its URL may be a credential, so nothing here shows more of it than the host. */
#pragma once

#include "options/options.h"
#include "redact/redact.h"

/* Says, before any work is done, whether the options can work. */
struct error *destination_check(const struct upload_options *options) MUST_USE;

/* Whether files of different names end up side by side. */
bool destination_accepts_many_files(const struct upload_options *options);

/* The URL for a file of that name; and "host" or "host:port". The caller frees each. */
char *destination_url(const struct upload_options *options, const char *name);
char *destination_host(const char *url);

/* When a presigned URL stops working; 0 if it doesn't say. */
int64_t destination_expiry(const char *url);

/* A header that the store requires and the user has not given, as Azure's blob type; or NULL. */
const char *destination_required_header(const struct upload_options *options);

/* Has the URL and the headers' values masked wherever they turn up, as in the command line of the shell above us. */
void destination_register_secrets(const struct upload_options *options, struct redactor *redactor);
