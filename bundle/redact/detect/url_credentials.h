/* Masks the credentials in a URL or a database connection string: scheme://user:password@host and user:password@host.
 */
#pragma once

#include "redact/scan/scan.h"

/* `ahead` starts with a colon. Returns whether credentials were masked. */
bool url_credentials_mask(struct secret_scan *scan, struct bytes ahead);
