/* Masks a value that only white space separates from its name: in a configuration line, a table's row or a sentence. */
#pragma once

#include "redact/detect/setting_syntax.h"

/* `rest` starts with the blank after the name. */
void setting_spaced_mask(struct secret_scan *scan, const struct scanned_setting *setting, struct bytes rest);
