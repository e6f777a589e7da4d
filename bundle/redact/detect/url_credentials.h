/* Secrets that their own form gives away: PEM blocks, HTTP's schemes and credentials in addresses.
 * Each function returns whether it has dealt with what is ahead and moved the scan on. */
#pragma once

#include "redact/scan/scan.h"

/* `rest` follows `word` and a space. */
bool shape_after_word(struct secret_scan *scan, struct bytes word, struct bytes rest);

/* `ahead` starts with a colon. */
bool url_credentials_mask(struct secret_scan *scan, struct bytes ahead);

/* One token inside a PEM block. */
bool shape_pem_step(struct secret_scan *scan, struct bytes ahead);
