/* Tokens that their issuer marks with a prefix. */
#pragma once

#include "redact/scan.h"

void prefix_fill_filter(struct prefilter *filter);

/* Masks such a token at the start of `word` or of any of its parts, and moves past it. `ahead` starts with `word`. */
bool prefix_take_token(struct scan *scan, struct bytes ahead, struct bytes word);
