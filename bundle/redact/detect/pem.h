/* Masks the base64 body of a PEM block. A log's prefix on each of its lines is kept. A truncated block ends by itself
 * after a few lines without base64. */
#pragma once

#include "redact/scan/scan.h"

/* Starts a block if `word` ends in "-----BEGIN", and returns whether it did. `rest` follows `word` and a space. */
bool pem_start(struct secret_scan *scan, struct bytes word, struct bytes rest);

/* Handles one token inside a block. Returns whether it has moved the scan. */
bool pem_step(struct secret_scan *scan, struct bytes ahead);
