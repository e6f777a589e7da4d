/* Masks tokens that their issuer marks with a prefix, such as "ghp_" or "AKIA". */
#pragma once

#include "redact/scan/scan.h"

void token_prefix_fill_filter(struct prefilter *filter);

/* Masks such a token at the start of `word`, or after any "_", "-" or "." in it. `ahead` starts with `word`. Returns
 * whether there was one. */
bool token_prefix_mask(struct secret_scan *scan, struct bytes ahead, struct bytes word);
