/* Secrets that their own form gives away: vendors' tokens, JWTs, PEM blocks and credentials in addresses.
 * Each function returns whether it has dealt with what is ahead and moved the scan on. */
#pragma once

#include "redact/scan.h"

/* `ahead` starts with `word`, which the scan has passed. */
bool shape_in_word(struct scan *scan, struct bytes ahead, struct bytes word);

/* `ahead` starts with a colon. */
bool shape_credentials(struct scan *scan, struct bytes ahead);

/* One token inside a PEM block. */
bool shape_pem_step(struct scan *scan, struct bytes ahead);

/* The same in a URL that is itself percent-encoded. `ahead` starts at a "%". */
bool shape_escaped_credentials(struct scan *scan, struct bytes ahead);
