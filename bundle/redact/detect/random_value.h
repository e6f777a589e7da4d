/* Masks random text in the position of a value, where there is no name or the name says nothing. */
#pragma once

#include "redact/scan/scan.h"

/* Masks the value that `word` starts, if it is random and the name before it is not an identifier's. `ahead` starts
 * with `word`. Returns whether it was masked. */
bool random_value_mask(struct secret_scan *scan, struct bytes ahead, struct bytes word);
