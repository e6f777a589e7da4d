/* Tokens that their issuer marks with a prefix. */
#pragma once

#include "redact/scan/scan.h"

void token_prefix_fill_filter(struct prefilter *filter);

/* Masks such a token at the start of `word` or of any of its parts, and moves past it. `ahead` starts with `word`. */
bool token_prefix_mask(struct secret_scan *scan, struct bytes ahead, struct bytes word);
