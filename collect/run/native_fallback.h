/* An address that turns out to serve no Go profiles. Where its process is on this machine, that is profiled from
 * outside instead, as with --pid. */
#pragma once

#include "connect/detect.h"

/* Call it once the target has its credentials. It may send one request and wait for the answer, and may change the
 * detection. True if it found a process to check. */
bool native_fallback_check(struct target *target, struct detection *detection);
