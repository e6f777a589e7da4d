/* A hash that identifies a bug, independent of the host, the time, the numbers and the version. Users keep fingerprints
 * in their trackers, so what is hashed must not change between releases. */
#pragma once

#include "engine/finding.h"

/* Sixteen hex digits. It is returned by value, so `fingerprint_of(finding).text` can be passed straight to a function.
 */
struct fingerprint {
    char text[17];
};

struct fingerprint fingerprint_of(const struct finding *finding);
