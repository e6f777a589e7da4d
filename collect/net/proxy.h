/* Which proxy the environment names for an address. The variables are read as Go's clients read them, so that a
 * request takes the same route as one from `consul`, `vault` or `kubectl`. libcurl's own reading differs. */
#pragma once

#include "net/address.h"

/* From HTTPS_PROXY or HTTP_PROXY, in either case. NULL for loopback, a socket, and what NO_PROXY matches. */
const char *proxy_from_environment(const struct address *address, bool tls);
