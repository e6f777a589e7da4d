/* Secrets under a name that says nothing, or under none: random text where a value stands. */
#pragma once

#include "redact/scan/scan.h"

/* Masks the value that `word` starts, if it is random and the name before it is no identifier's, and moves past it.
 * `ahead` starts with `word`. */
bool random_value_mask(struct secret_scan *scan, struct bytes ahead, struct bytes word);
