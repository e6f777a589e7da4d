/* Masks the token after the HTTP authentication schemes "Bearer" and "Basic", even without a header's name. */
#pragma once

#include "redact/scan/scan.h"

/* `rest` follows `word` and a space. Returns whether a token was masked. */
bool auth_scheme_mask(struct secret_scan *scan, struct bytes word, struct bytes rest);
