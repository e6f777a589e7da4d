/* Masks a secret that is alone on its line, after a line that announces it: "Use the following password to log in:". */
#pragma once

#include "redact/scan/scan.h"

/* Masks `line` if it is such a secret. Does not move the scan. */
void next_line_mask_value(struct secret_scan *scan, struct bytes line);
