/* Finds where the value of a secret's name ends, and masks it unless it is harmless. */
#pragma once

#include "redact/detect/setting_syntax.h"

/* Returns whether the value was masked. If it was not, the scan has not moved. */
bool setting_value_mask(struct secret_scan *scan, const struct scanned_setting *setting);
