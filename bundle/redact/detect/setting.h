/* Secrets that a name gives away: name=value, "name": "value", name: value, <name>value and -name value. */
#pragma once

#include "redact/scan/scan.h"

/* Looks at what follows `word`, which the scan has just passed. */
void setting_after_word(struct secret_scan *scan, struct bytes word, struct bytes rest);

/* One token after a flag that takes a secret. Returns whether it has moved the scan on. */
bool setting_flag_step(struct secret_scan *scan, struct bytes ahead);
