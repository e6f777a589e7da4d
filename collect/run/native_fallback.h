/* Handles an address that turns out to serve no Go profiles. If its process is on this machine, that is profiled
 * through the kernel instead, as with --pid. */
#pragma once

#include "connect/detect.h"

/* Call it once the target has its credentials. It may send one request and wait for the reply, and may change
 * `detection`. Returns true if the target has a local process, whether or not it falls back. */
bool native_fallback_check(struct target *target, struct detection *detection);
