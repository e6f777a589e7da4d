/* Chooses the proxy for an address from the environment. The variables are read as Go's clients read them, so that a
 * request takes the same route as one from `consul`, `vault` or `kubectl`. libcurl's rules differ. */
#pragma once

#include "net/address.h"

/* Returns HTTPS_PROXY or HTTP_PROXY, in either case. Returns NULL for loopback, Unix sockets and NO_PROXY matches. */
const char *proxy_from_environment(const struct address *address, bool tls);
