/* Masks values whose name marks them as secret: name=value, "name": "value", name: value, <name>value, -name value.
 *
 * setting.c decides what the name means in its context. The other parts are setting_syntax (the text between name and
 * value), setting_value (where the value ends, and whether it is harmless), setting_spaced (names with no separator)
 * and setting_flag (command-line flags). */
#pragma once

#include "redact/scan/scan.h"

/* Tries `word`, which the scan has just passed, as the name of a setting. */
void setting_after_word(struct secret_scan *scan, struct bytes word, struct bytes rest);
