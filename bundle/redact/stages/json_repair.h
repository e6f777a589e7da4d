/* Keeps JSON valid whatever was masked in it, including by a user's pattern.
 *
 * A small state machine follows the original text and corrects the masked copy: punctuation is restored, masked digits
 * become nines, and an escape or a UTF-8 sequence is masked whole or not at all. Lines that are not JSON are left
 * unchanged. */
#pragma once

#include "base/bytes.h"

enum json_repair_state {
    JSON_REPAIR_LINE_START,
    JSON_REPAIR_OUTSIDE_STRING,
    JSON_REPAIR_STRING,
    JSON_REPAIR_NOT_JSON, /* until the end of the line */
};

/* A zeroed one is at the start of the text. */
struct json_repair {
    enum json_repair_state state;
    bool in_document; /* an earlier line started JSON, and only JSON has followed */
    bool after_backslash;
    unsigned sequence_left; /* remaining bytes of the current escape or UTF-8 sequence */
    bool sequence_masked;   /* its first byte was masked */
};

/* Corrects `masked`, which is the masked copy of `original`, the next bytes of the text. */
void json_repair_apply(struct json_repair *repair, struct bytes original, char *masked);
