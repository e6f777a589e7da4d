/* Colour codes and escapes can stand between a name and its value, or spell the quotes around them. A line that has
 * any is decoded and scanned once more, and what is found there is masked in the original. */
#pragma once

#include "redact/scan/scan.h"

/* Call it at each ESC, "%", "\", "&", "#", "^" and pair of quotes. It does not move the scan. */
void escapes_scan_line(struct secret_scan *scan, struct bytes ahead);

/* The part of the outer scan's text that a `span` of decoded text came from. It may be empty. */
struct bytes escapes_original(const struct secret_scan *decoded, struct bytes span);
